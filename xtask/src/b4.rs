//! Compares our series with those of `b4 am`.

#[derive(clap::Args)]
pub(crate) struct Options {}

pub(crate) fn compare(_: &Options) -> anyhow::Result<()> {
    anyhow::bail!("not written yet")
}
