//! An HTTP server on loopback that logs every request, and can be told to misbehave.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// A request that a [`Site`] has received.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// With the query.
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    /// What was sent after the head.
    pub body: Vec<u8>,
}

/// How a [`Site`] answers.
#[derive(Clone)]
pub enum Reply {
    /// Send these bytes, and then close the connection.
    Bytes(Vec<u8>),
    /// Send nothing, and wait until the client disconnects.
    Silence,
}

type Rule = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Default)]
struct Shared {
    rule: Option<Rule>,
    log: Vec<Request>,
    waiting: usize,
}

/// A server that runs until the tests end.
pub struct Site {
    /// Its address, with no slash at the end.
    pub url: String,
    shared: Arc<Mutex<Shared>>,
}

impl Request {
    /// The value of the header with this name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Forwards the request as HTTP/1.0, so that the reply ends when the connection closes.
    pub fn forward(&self, server: &mut (impl Read + Write)) -> Reply {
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
    /// A whole response, after which the connection is closed.
    pub fn new(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Self {
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        let length = body.as_ref().len();
        let head = format!(
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        Self::Bytes([head.as_bytes(), body.as_ref()].concat())
    }
}

impl Site {
    /// Starts one that answers with `serve`, unless a rule says otherwise.
    pub fn start(serve: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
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

    /// From now on, tries `rule` first, and serves as usual if it returns `None`.
    pub fn rule(&self, rule: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.shared.lock().unwrap().rule = Some(Arc::new(rule));
    }

    /// From now on, sends `reply` for every path that starts with `start`.
    pub fn answer(&self, start: &'static str, reply: Reply) {
        self.rule(move |request| request.path.starts_with(start).then(|| reply.clone()));
    }

    /// Drops the rule.
    pub fn behave(&self) {
        self.rule(|_| None);
    }

    /// Returns the logged requests, and clears the log.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.lock().unwrap().log)
    }

    /// The paths of the logged GET requests; a fetch of a shard appears as its
    /// path. Clears the log.
    pub fn paths(&self) -> Vec<String> {
        let requests = self.requests().into_iter().filter(|request| request.method == "GET");
        requests.map(|request| request.path.split("/info/").next().unwrap().to_owned()).collect()
    }

    /// How many clients are waiting on a [`Reply::Silence`].
    pub fn waiting(&self) -> usize {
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
