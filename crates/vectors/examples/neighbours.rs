//! Prints how alike two texts are, by the model of an archive:
//!
//! ```text
//! cargo run --package klmcp-vectors --example neighbours -- ARCHIVE 'hangs on resume' 'deadlock in suspend'
//! ```

use klmcp_datadir::{DataDir, Tier};
use klmcp_vectors::{Bag, MODEL_EXTENSION, Model};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [archive, one, other] = &arguments[..] else {
        return Err("give an archive and two texts".into());
    };
    let dir = DataDir::new(archive);
    let paths = dir.paths(&dir.generation()?, Tier::Vectors, MODEL_EXTENSION);
    let model = Model::open(paths.last().ok_or("the archive has no word vectors")?)?;
    println!("{:.2}", model.vector(&Bag::of(one))?.likeness(&model.vector(&Bag::of(other))?));
    Ok(())
}
