//! Collects the files that the user dropped or picked. The worker reads them.

use js_sys::{Array, Function, IteratorNext, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, DataTransferItem, File, FileList, FileSystemDirectoryEntry, FileSystemDirectoryHandle,
    FileSystemEntry, FileSystemFileEntry, FileSystemFileHandle, FileSystemHandle,
};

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

/// A folder, in one of the two ways that browsers offer. Chromium's entries cannot be read from a `file://` page,
/// and the other browsers have no handles for what is dropped.
enum Folder {
    Handle(Promise),
    Entry(FileSystemEntry),
}

impl Folder {
    fn of(item: &DataTransferItem) -> Option<Self> {
        let entry = item.webkit_get_as_entry().ok()?.filter(FileSystemEntry::is_directory)?;
        let get_handle = Reflect::get(item, &"getAsFileSystemHandle".into()).ok()?;
        let handle = get_handle.dyn_ref::<Function>().and_then(|get_handle| get_handle.call0(item).ok());
        Some(handle.map_or(Self::Entry(entry), |promise| Self::Handle(promise.unchecked_into())))
    }
}

/// Walks the folders among what was dropped. A drop's items are there only during its event, so they are taken
/// before the future starts.
pub fn dropped(transfer: &DataTransfer) -> impl Future<Output = Result<Vec<Chosen>, JsValue>> + use<> {
    let (items, mut folders, mut chosen) = (transfer.items(), Vec::new(), Vec::new());
    for item in (0..items.length()).filter_map(|index| items.get(index)) {
        match Folder::of(&item) {
            Some(folder) => folders.push(folder),
            None => chosen
                .extend(item.get_as_file().ok().flatten().map(|file| Chosen { path: file.name(), file })),
        }
    }
    async move {
        for folder in folders {
            match folder {
                Folder::Handle(promise) => {
                    walk_handles(JsFuture::from(promise).await?.dyn_into()?, &mut chosen).await?
                }
                Folder::Entry(entry) => walk_entries(entry, &mut chosen).await?,
            }
        }
        Ok(chosen)
    }
}

async fn walk_handles(top: FileSystemHandle, chosen: &mut Vec<Chosen>) -> Result<(), JsValue> {
    let mut unvisited = vec![(top.name(), top)];
    while let Some((path, handle)) = unvisited.pop() {
        if let Some(file) = handle.dyn_ref::<FileSystemFileHandle>() {
            chosen.push(Chosen { path, file: JsFuture::from(file.get_file()).await?.unchecked_into() });
            continue;
        }
        let children = handle.unchecked_ref::<FileSystemDirectoryHandle>().values();
        loop {
            let next: IteratorNext = JsFuture::from(children.next()?).await?.unchecked_into();
            let Ok(child) = next.value().dyn_into::<FileSystemHandle>() else { break };
            unvisited.push((format!("{path}/{}", child.name()), child));
        }
    }
    Ok(())
}

async fn walk_entries(top: FileSystemEntry, chosen: &mut Vec<Chosen>) -> Result<(), JsValue> {
    let mut unvisited = vec![top];
    while let Some(entry) = unvisited.pop() {
        if entry.is_directory() {
            unvisited.extend(children(entry.unchecked_ref()).await?);
        } else {
            let entry: &FileSystemFileEntry = entry.unchecked_ref();
            let file = call_back(|done, failed| entry.file_with_callback_and_callback(done, failed)).await?;
            let path = entry.full_path().trim_start_matches('/').to_owned();
            chosen.push(Chosen { path, file: file.unchecked_into() });
        }
    }
    Ok(())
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
