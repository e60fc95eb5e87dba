//! The file that names the pool's segments and holds the trees. Each change replaces it.
//!
//! | Section | Holds |
//! |---|---|
//! | `segments` | the names of their files, in order, as JSON |
//! | `trees` | each [`Tree`], as JSON |
//! | `members.NAME` | the numbers of a tree's commits, as a roaring bitmap |

use std::path::{Path, PathBuf};

use klmcp_datadir::{Error, FileReader, FileWriter, Format, Result};
use roaring::RoaringBitmap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format::new(*b"TREE", 1);

/// A branch of a git repository, as it was when it was last read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tree {
    /// What the operator calls it.
    pub name: String,
    /// The branch, tag or commit that is followed.
    pub branch: String,
    /// The commit that `branch` pointed to, in hex.
    pub head: String,
    /// How many commits the tree has in the pool.
    pub count: u64,
    /// Commits from before this Unix time were left out.
    pub since: Option<i64>,
    /// The clone lacked the older commits, as a shallow one does.
    pub is_shallow: bool,
    /// How many commits have no patch-id because the clone lacked their files.
    #[serde(default)]
    pub gaps: u64,
    /// Whether its commits were read with their content, which release 0.1.0 did not do.
    #[serde(default)]
    pub has_content: bool,
}

impl Tree {
    /// A tree with all of its history.
    pub fn new(name: &str, branch: &str, head: &str) -> Self {
        Self {
            name: name.into(),
            branch: branch.into(),
            head: head.into(),
            has_content: true,
            ..Self::default()
        }
    }

    /// What is missing from the tree, worded to complete the sentence "it lacks ...".
    pub fn lacks(&self) -> Option<String> {
        let changes = match self.gaps {
            0 => None,
            1 => Some("the changes of 1 commit".to_owned()),
            count => Some(format!("the changes of {count} commits")),
        };
        let history = self.is_shallow.then(|| "its older history".to_owned());
        let content = "its commits' changed lines, until it is added again";
        let content = (!self.has_content).then(|| content.to_owned());
        changes
            .into_iter()
            .chain(history)
            .chain(content)
            .reduce(|one, other| format!("{one} and {other}"))
    }
}

/// The pool's files, and the trees.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// The segment files, in the catalog's folder. Commits are numbered across them from 0.
    pub segments: Vec<PathBuf>,
    /// Each tree with the numbers of its commits, in the order in which they were first added.
    pub trees: Vec<(Tree, RoaringBitmap)>,
}

impl Catalog {
    /// Reads the catalog at `path`, and none of its segments.
    pub fn read(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let names: Vec<String> = json(&file, "segments")?;
        if names.iter().any(|name| name.contains('/')) {
            return Err(file.corrupt("it names a file in another folder"));
        }
        let with_members = |tree: Tree| -> Result<(Tree, RoaringBitmap)> {
            let members = RoaringBitmap::deserialize_from(&*file.section(&members(&tree))?);
            Ok((tree, members.map_err(|cause| file.corrupt(cause))?))
        };
        let trees: Vec<Tree> = json(&file, "trees")?;
        Ok(Self {
            segments: names.iter().map(|name| path.with_file_name(name)).collect(),
            trees: trees.into_iter().map(with_members).collect::<Result<_>>()?,
        })
    }

    /// Writes it to `path`, where no file may exist.
    pub fn write(&self, path: &Path) -> Result<()> {
        let failed = |cause: serde_json::Error| Error::io(path)(cause.into());
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
        let names: Vec<String> = self.segments.iter().map(name).collect();
        let trees: Vec<&Tree> = self.trees.iter().map(|(tree, _)| tree).collect();
        let mut file = FileWriter::create(path, FORMAT)?;
        file.section("segments", &serde_json::to_vec(&names).map_err(failed)?)?;
        file.section("trees", &serde_json::to_vec(&trees).map_err(failed)?)?;
        for (tree, numbers) in &self.trees {
            let mut bytes: Vec<u8> = Vec::new();
            numbers.serialize_into(&mut bytes).map_err(Error::io(path))?;
            file.section(&members(tree), &bytes)?;
        }
        file.finish()
    }

    /// The tree of that name, and the numbers of its commits.
    pub fn get(&self, name: &str) -> Option<&(Tree, RoaringBitmap)> {
        self.trees.iter().find(|(tree, _)| tree.name == name)
    }

    /// Adds a tree, or replaces the one with the same name.
    pub fn set(&mut self, mut tree: Tree, mut members: RoaringBitmap) {
        tree.count = members.len();
        members.optimize();
        match self.trees.iter_mut().find(|(old, _)| old.name == tree.name) {
            Some(old) => *old = (tree, members),
            None => self.trees.push((tree, members)),
        }
    }

    /// The numbers of the commits that are in any tree.
    pub fn used(&self) -> RoaringBitmap {
        self.trees.iter().fold(RoaringBitmap::new(), |used, (_, members)| used | members)
    }
}

fn members(tree: &Tree) -> String {
    format!("members.{}", tree.name)
}

fn json<T: DeserializeOwned>(file: &FileReader, section: &str) -> Result<T> {
    serde_json::from_slice(&file.section(section)?).map_err(|cause| file.corrupt(cause))
}
