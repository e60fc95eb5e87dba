//! Shares what was made of a file among all who have it open.

use std::any::Any;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::Stamp;

type Opened = HashMap<PathBuf, (Stamp, Weak<dyn Any + Send + Sync>)>;

/// The files that a reader has open. Most files of a generation were in the one before it, so a
/// reader that opens both through this keeps their mappings, and what it has verified of them.
///
/// It keeps no file open by itself.
#[derive(Debug, Default)]
pub struct OpenFiles(Mutex<Opened>);

impl OpenFiles {
    /// What `open` makes of the file at `path`. It is called only if nobody has that very file open.
    pub fn get<T: Any + Send + Sync, E>(
        &self,
        path: &Path,
        open: impl FnOnce(&Path) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        // A pull may put another file under a known name. One that is missing is for `open` to report.
        let Ok(stamp) = Stamp::of(path) else { return open(path).map(Arc::new) };
        let known = self.opened().get(path).filter(|(known, _)| *known == stamp).cloned();
        if let Some(shared) = known.and_then(|(_, weak)| weak.upgrade()?.downcast().ok()) {
            return Ok(shared);
        }
        let new: Arc<T> = Arc::new(open(path)?);
        self.opened().insert(path.to_owned(), (stamp, Arc::<T>::downgrade(&new)));
        Ok(new)
    }

    /// Like [`get`](Self::get), for a file of which `open` may make nothing.
    pub fn get_some<T: Any + Send + Sync, E>(
        &self,
        path: &Path,
        open: impl FnOnce(&Path) -> Result<Option<T>, E>,
    ) -> Result<Option<Arc<T>>, E> {
        let opened = self.get(path, |path| open(path).map_err(Some)?.ok_or(None));
        opened.map(Some).or_else(|error| error.map_or(Ok(None), Err))
    }

    /// Forgets the files that nobody has open any more.
    pub fn prune(&self) {
        self.opened().retain(|_, (_, weak)| weak.strong_count() > 0);
    }

    fn opened(&self) -> MutexGuard<'_, Opened> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn a_file_is_opened_again_only_if_it_was_closed_or_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (path, files) = (folder.path().join("a"), OpenFiles::default());
    let get = || files.get(&path, |path| std::fs::read_to_string(path)).unwrap();
    crate::replace_file(&path, b"old").unwrap();
    let first = get();
    assert!(Arc::ptr_eq(&first, &get()));
    crate::replace_file(&path, b"new").unwrap();
    assert_eq!((first.as_str(), get().as_str()), ("old", "new"));
    files.prune();
    assert!(files.opened().is_empty());
}
