//! A tokio server, with its own clients, whose requests are one transaction each however their tasks move.
//!
//!     perfolio record -o server.pfl -- cargo run --release --example server

use std::io;
use std::time::Duration;

use perfolio_probe::{probe, task};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

async fn serve(mut client: TcpStream) -> io::Result<()> {
    while let Ok(key) = client.read_u32().await {
        task!("request", key = key).wrap(answer(key, &mut client)).await?;
    }
    Ok(())
}

async fn answer(key: u32, client: &mut TcpStream) -> io::Result<()> {
    // The database is away for a while.
    tokio::time::sleep(Duration::from_millis(2)).await;
    probe!("fetched");
    client.write_u32(key * key).await
}

#[tokio::main]
async fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut tasks = JoinSet::new();
    for _ in 0..8 {
        let mut server = TcpStream::connect(listener.local_addr()?).await?;
        tasks.spawn(serve(listener.accept().await?.0));
        tasks.spawn(async move {
            for key in 0..25 {
                server.write_u32(key).await?;
                server.read_u32().await?;
            }
            Ok(())
        });
    }
    tasks.join_all().await.into_iter().collect()
}
