//! An HTTP server on loopback that notes every request, and misbehaves to order.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    /// With the query.
    pub(crate) path: String,
    /// By name in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

#[derive(Clone)]
pub(crate) enum Reply {
    Bytes(Vec<u8>),
    /// None, until the client goes away.
    Silence,
}

type Rule = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Default)]
struct Shared {
    rule: Option<Rule>,
    log: Vec<Request>,
    waiting: usize,
}

pub(crate) struct Site {
    pub(crate) url: String,
    shared: Arc<Mutex<Shared>>,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Passes it on as HTTP/1.0, so that the reply ends with its connection.
    pub(crate) fn forward(&self, server: &mut (impl Read + Write)) -> Reply {
        write!(server, "{} {} HTTP/1.0\r\n", self.method, self.path).unwrap();
        for (name, value) in self.headers.iter().filter(|(name, _)| *name != "connection") {
            write!(server, "{name}: {value}\r\n").unwrap();
        }
        server.write_all(&[b"\r\n", &self.body[..]].concat()).unwrap();
        let mut reply = Vec::new();
        server.read_to_end(&mut reply).unwrap();
        Reply::Bytes(reply)
    }

    fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let [method, path] = [0, 1].map(|word| first.split(' ').nth(word).unwrap().to_owned());
        let header = |line: String| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        };
        let headers: BTreeMap<_, _> = lines.map_while(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |n| n.parse().unwrap())];
        reader.read_exact(&mut body)?;
        Ok(Self { method, path, headers, body })
    }
}

impl Reply {
    pub(crate) fn new(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Self {
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        let length = body.as_ref().len();
        let head = format!(
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        Self::Bytes([head.as_bytes(), body.as_ref()].concat())
    }
}

impl Site {
    pub(crate) fn start(serve: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let site = Self { url, shared: Arc::default() };
        let (shared, serve) = (Arc::clone(&site.shared), Arc::new(serve));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (shared, serve) = (Arc::clone(&shared), Arc::clone(&serve));
                thread::spawn(move || converse(stream, &shared, &*serve));
            }
        });
        site
    }

    /// From now on, `rule` has the first say.
    pub(crate) fn rule(&self, rule: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.shared.lock().unwrap().rule = Some(Arc::new(rule));
    }

    /// From now on, answers so to every path that starts with `start`.
    pub(crate) fn answer(&self, start: &'static str, reply: Reply) {
        self.rule(move |request| request.path.starts_with(start).then(|| reply.clone()));
    }

    pub(crate) fn behave(&self) {
        self.rule(|_| None);
    }

    /// The requests since the last look.
    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.lock().unwrap().log)
    }

    /// What was asked for since the last look, a shard's several requests as one.
    pub(crate) fn paths(&self) -> Vec<String> {
        let requests = self.requests().into_iter().filter(|request| request.method == "GET");
        requests.map(|request| request.path.split("/info/").next().unwrap().to_owned()).collect()
    }

    /// How many clients are listening to [`Reply::Silence`].
    pub(crate) fn waiting(&self) -> usize {
        self.shared.lock().unwrap().waiting
    }
}

fn converse(
    mut stream: TcpStream,
    shared: &Mutex<Shared>,
    serve: &dyn Fn(&Request) -> Reply,
) -> io::Result<()> {
    let request = Request::read(&stream)?;
    shared.lock().unwrap().log.push(request.clone());
    let rule = shared.lock().unwrap().rule.clone();
    match rule.and_then(|rule| rule(&request)).unwrap_or_else(|| serve(&request)) {
        Reply::Bytes(bytes) => stream.write_all(&bytes),
        Reply::Silence => {
            shared.lock().unwrap().waiting += 1;
            let ended = io::copy(&mut stream, &mut io::sink());
            shared.lock().unwrap().waiting -= 1;
            ended.map(drop)
        }
    }
}
