//! A loopback server that sends exactly the bytes it is told to, and logs every request.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Asked {
    pub method: String,
    /// With the query.
    pub path: String,
    pub headers: HashMap<String, Vec<u8>>,
    pub body: Vec<u8>,
    /// How often this path was asked for before.
    pub attempt: usize,
    /// How many requests this connection has carried before.
    pub reuse: usize,
    pub at: Instant,
    pub from: IpAddr,
}

impl Asked {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| std::str::from_utf8(value).unwrap())
    }
}

pub struct Reply {
    bytes: Vec<u8>,
    delay: Duration,
    then: Then,
}

pub enum Then {
    Wait,
    Close,
    /// Sends this again and again, after each pause, until the client hangs up.
    Repeat(Vec<u8>, Duration),
}

pub fn raw(bytes: impl Into<Vec<u8>>) -> Reply {
    Reply { bytes: bytes.into(), delay: Duration::ZERO, then: Then::Wait }
}

pub fn reply(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Reply {
    let (headers, body) =
        (headers.iter().map(|header| format!("{header}\r\n")).collect::<String>(), body.as_ref());
    raw([
        format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n", body.len())
            .as_bytes(),
        body,
    ]
    .concat())
}

pub fn html(body: impl AsRef<[u8]>) -> Reply {
    reply(200, &["Content-Type: text/html; charset=utf-8"], body)
}

pub fn titled(title: impl std::fmt::Display) -> Reply {
    html(format!("<h1>{title}</h1>"))
}

pub fn links(hrefs: impl IntoIterator<Item: std::fmt::Display>) -> Reply {
    html(hrefs.into_iter().map(|href| format!("<a href=\"{href}\">link</a>")).collect::<String>())
}

/// A page of `Site::tree`.
pub fn branch(asked: &Asked, count: usize) -> Reply {
    let number: usize = asked.path.trim_start_matches("/item/").parse().unwrap_or(1);
    let children = (4 * number - 2..=count.min(4 * number + 1))
        .map(|child| format!("<a href={child}>more</a>"));
    html(format!("<h1>{number}</h1><a href=1>home</a>{}", children.collect::<String>()))
}

pub fn redirect(location: &str) -> Reply {
    reply(302, &[&format!("Location: {location}")], "")
}

pub fn status(status: u16) -> Reply {
    reply(status, &[], "")
}

impl Reply {
    pub fn after(self, milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds), ..self }
    }

    pub fn then(self, then: Then) -> Self {
        Self { then, ..self }
    }
}

#[derive(Default)]
struct Log {
    requests: Vec<Asked>,
    attempts: HashMap<String, usize>,
}

pub struct Site {
    pub origin: String,
    log: Arc<Mutex<Log>>,
}

impl Site {
    /// Has no robots.txt.
    pub fn new(answer: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        Self::at("127.0.0.1", answer)
    }

    pub fn at(host: &str, answer: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        Self::bare(
            host,
            move |asked| if asked.path == "/robots.txt" { status(404) } else { answer(asked) },
        )
    }

    /// Answers for robots.txt too.
    pub fn bare(host: &str, answer: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let site = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            log: Arc::default(),
        };
        let (log, answer) = (Arc::clone(&site.log), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, answer) = (Arc::clone(&log), Arc::clone(&answer));
                std::thread::spawn(move || serve(&stream, &log, &*answer));
            }
        });
        site
    }

    /// `count` items that link to one another as a tree, from /item/1.
    pub fn tree(count: usize, milliseconds: u64) -> Self {
        Self::new(move |asked| branch(asked, count).after(milliseconds))
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn log(&self) -> Vec<Asked> {
        self.log.lock().unwrap().requests.clone()
    }

    pub fn requests(&self) -> usize {
        self.log.lock().unwrap().requests.len()
    }

    pub fn asked(&self, path: &str) -> Vec<Asked> {
        self.log().into_iter().filter(|asked| asked.path == path).collect()
    }

    pub fn hits(&self, path: &str) -> usize {
        self.asked(path).len()
    }
}

fn serve(mut stream: &TcpStream, log: &Mutex<Log>, answer: &dyn Fn(&Asked) -> Reply) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut input = BufReader::new(stream);
    for reuse in 0.. {
        let lines = input
            .by_ref()
            .split(b'\n')
            .map_while(Result::ok)
            .map(|line| line.trim_ascii().to_vec());
        let mut lines = lines.take_while(|line| !line.is_empty());
        let first = String::from_utf8(lines.next()?).ok()?;
        let header = |line: Vec<u8>| {
            let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
            Some((String::from_utf8_lossy(name).to_lowercase(), value[1..].trim_ascii().to_vec()))
        };
        let (headers, mut words) =
            (lines.filter_map(header).collect(), first.split(' ').map(String::from));
        let (method, path) = (words.next()?, words.next()?);
        let mut asked = Asked {
            method,
            path,
            headers,
            body: Vec::new(),
            attempt: 0,
            reuse,
            at: Instant::now(),
            from: stream.peer_addr().ok()?.ip(),
        };
        asked
            .body
            .resize(asked.header("content-length").map_or(0, |length| length.parse().unwrap()), 0);
        input.read_exact(&mut asked.body).ok()?;
        {
            let mut log = log.lock().unwrap();
            asked.attempt = *log
                .attempts
                .entry(asked.path.clone())
                .and_modify(|count| *count += 1)
                .or_default();
            log.requests.push(asked.clone());
        }

        let reply = answer(&asked);
        std::thread::sleep(reply.delay);
        stream.write_all(&reply.bytes).ok()?;
        match reply.then {
            Then::Wait => {}
            Then::Close => break,
            Then::Repeat(bytes, pause) => loop {
                std::thread::sleep(pause);
                stream.write_all(&bytes).ok()?;
            },
        }
    }
    None
}
