//! Collects the files that the user dropped or picked. The worker reads them.

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

/// A file, and its path from the top of what was dropped or picked.
pub struct Chosen {
    pub path: String,
    pub file: File,
}

pub fn picked(list: &FileList) -> Vec<Chosen> {
    let with_path = |file: File| {
        let in_folder =
            Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        Chosen { path: in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file }
    };
    (0..list.length()).filter_map(|index| list.get(index)).map(with_path).collect()
}

/// Walks the folders among what was dropped. A drop's items are there only during its event, so they are taken
/// before the future starts.
pub fn dropped(transfer: &DataTransfer) -> impl Future<Output = Result<Vec<Chosen>, JsValue>> + use<> {
    let items = transfer.items();
    let mut unvisited: Vec<FileSystemEntry> =
        (0..items.length()).rev().filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
    // Files dragged out of another page or a mail program are on no file system, and have no entries.
    let mut chosen =
        transfer.files().filter(|_| unvisited.is_empty()).map(|list| picked(&list)).unwrap_or_default();
    async move {
        while let Some(entry) = unvisited.pop() {
            if entry.is_directory() {
                unvisited.extend(children(entry.unchecked_ref()).await?);
            } else {
                let entry: &FileSystemFileEntry = entry.unchecked_ref();
                let file =
                    call_back(|done, failed| entry.file_with_callback_and_callback(done, failed)).await?;
                let path = entry.full_path().trim_start_matches('/').to_owned();
                chosen.push(Chosen { path, file: file.unchecked_into() });
            }
        }
        Ok(chosen)
    }
}

async fn children(folder: &FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>, JsValue> {
    let reader = folder.create_reader();
    let mut children = Vec::new();
    loop {
        let batch = call_back(|done, failed| {
            if let Err(error) = reader.read_entries_with_callback_and_callback(done, failed) {
                let _ = failed.call1(&JsValue::NULL, &error);
            }
        });
        let batch: Array = batch.await?.unchecked_into();
        if batch.length() == 0 {
            return Ok(children);
        }
        children.extend(batch.iter().map(JsCast::unchecked_into));
    }
}

fn call_back(start: impl Fn(&Function, &Function)) -> JsFuture {
    Promise::new(&mut |done, failed| start(&done, &failed)).into()
}
