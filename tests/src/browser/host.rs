//! A plain file server on the loopback interface, which remembers what it was asked for.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{fs, thread};

use anyhow::{Context, Result};

pub struct StaticHost {
    origin: String,
    requests: Receiver<String>,
}

impl StaticHost {
    /// Serves the folder until the process ends.
    pub fn serve(folder: &Path) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let origin = format!("http://{}", listener.local_addr()?);
        let (log, requests) = channel();
        let folder = folder.to_owned();
        thread::spawn(move || {
            // A browser opens spare connections and sends nothing on them, so each needs its own thread.
            for stream in listener.incoming().flatten() {
                let (folder, log) = (folder.clone(), log.clone());
                thread::spawn(move || respond(stream, &folder, &log));
            }
        });
        Ok(Self { origin, requests })
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.origin)
    }

    /// The paths that were asked for since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

fn respond(mut stream: TcpStream, folder: &Path, log: &Sender<String>) -> Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).context("no request")?;
    log.send(path.to_owned())?;
    let body = fs::read(folder.join(path.trim_start_matches('/'))).ok().filter(|_| !path.contains(".."));
    let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
    let kind = if path.ends_with(".html") { "text/html" } else { "application/octet-stream" };
    write!(stream, "HTTP/1.0 {status}\r\nContent-Type: {kind}\r\n\r\n")?;
    Ok(stream.write_all(&body.unwrap_or_default())?)
}
