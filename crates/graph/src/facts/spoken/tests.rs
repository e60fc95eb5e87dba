//! Which sentences give a verdict, and on which patches.

use super::{Statement, Verb, sentences};
use crate::facts::{Facts, hash_word};

fn verb(text: &str) -> Option<Verb> {
    sentences(text).find_map(Statement::read).map(|statement| statement.verb)
}

#[test]
fn a_sentence_names_its_patches() {
    for (sentence, answered, expected) in [
        ("Applied.", 0, "1234"),
        ("Applied.", 2, "2"),
        ("Series applied.", 2, "1234"),
        ("The PR was merged.", 2, "1234"),
        ("Applied 1-2 and 4/4.", 3, "124"),
        ("Applied patches 1 to 3, thanks.", 0, "123"),
        ("Applied 2/4 through 3/4.", 0, "23"),
        ("Applied the first two.", 0, "12"),
        ("Applied the first 3 of these to lark-next.", 0, "123"),
        ("Applied all except 0002.", 0, "134"),
        ("Applied to lark-next (except 2).", 0, "134"),
        ("Applied all but 3.", 0, "124"),
        ("Applied everything except the test change to lark/dev.", 0, "124"),
        ("Applied, but not patch 3.", 0, "124"),
        ("Applied all but the last one.", 0, "123"),
        ("Applied all but the last two.", 0, ""),
        ("All 4 patches applied.", 1, "1234"),
        ("4 patches applied to lark-next.", 1, "1234"),
        ("2 patches applied to lark-next.", 1, ""),
        ("Applied to lark-next, except for the DT patch.", 0, "123"),
        ("Applied, except the driver, which needs an ack.", 1, "134"),
        ("Applied all except the big one.", 0, ""),
        ("Applied all except the test change to lark/core.", 0, "124"),
        ("Patch set to Rejected.", 1, "1"),
        ("4 patches set to Rejected.", 1, "1234"),
        ("Now the series is in for-next.", 2, "1234"),
        ("Applied the rest to lark-next.", 0, ""),
        ("Applied two of these to lark-next.", 0, ""),
        ("Applied to for-next patches 1-2.", 0, "12"),
        ("For patches 1 and 2: applied, thanks.", 0, "12"),
        ("Patch [2] applied.", 0, "2"),
        ("NAK for patch 3.", 0, "3"),
        ("Nack for the whole series.", 1, "1234"),
        ("Applied all DTS patches, thanks!", 2, "4"),
        ("DT patches applied on lark-next.", 0, "4"),
        ("Applied as 6.9 material along with the [2/4], thanks!", 1, "12"),
        ("Applied along with the rest of the series.", 3, "1234"),
        ("Applied along with Bo's fix.", 3, "3"),
        ("Applied along with 2 other patches.", 3, "3"),
        ("NAK for any code that I'm responsible for.", 0, ""),
        ("NAK for any code that I'm responsible for.", 2, "2"),
        ("NAK on patch 2, the rest is fine.", 0, "2"),
        ("Applied 3-4 (first two already on the tree)", 0, "34"),
        ("Applied for 6.", 0, "1234"),
        ("Applied, but not pushed yet.", 0, "1234"),
        ("Applied them all, but patch 3 needed a fix.", 0, "1234"),
        ("Applied to lark-next with a fix to patch 2.", 0, "1234"),
        ("Patch 2 looks odd, applied anyway.", 0, "1234"),
    ] {
        let scope = Statement::read(sentence).expect(sentence).scope;
        let facts = ["core", "driver", "test", "dts"].map(|word| Facts {
            words: [hash_word(word)].into_iter().collect(),
            ..Facts::default()
        });
        let patches: Vec<_> = (1..).zip(&facts).collect();
        let covered = scope.covered(&patches, answered, 4).into_iter();
        assert_eq!(
            covered.map(|at| (at + 1).to_string()).collect::<String>(),
            expected,
            "{sentence}"
        );
    }
}

#[test]
fn verdicts_are_told_from_talk() {
    let table = [
        (
            Some(Verb::Applied),
            "Applied, thanks.|Thanks, applied!|Looks fine to me, applied|Merged.|\
          tentatively merged into lark.git for-next pending tests|Queued up for 6.9.|Applied 1-3, thanks|\
          I've picked this up.|With no objections, I merged these into lark/next.|Applied and pushed out to the master branch.|\
          Added the tag and pushed to lark-next|Series applied to lark/dev.|Squashed into lark/fixes, thanks!|Squashed into 1a2b3c4d5e6f, thanks.|\
          Added, Thanks|i.e. will queue in lark-devel for v5.9.|Squashed against the code on the branch.|Applied, and I dropped patch 3 again.|Pulled, thanks.|Thanks for testing; applied.--b.|The PR was merged.|The whole patchset is now in devel.|\
          Committed... (tag: lark-2-4)|Folded, thanks.|Updated, thanks.|I'm picking up this patch into lark-for-v6.9.|\
          Series pushed to lark-testing.|Pushed to my review and testing queue, thanks!|I added a tag an applied to for-next.|I squished this into the original patch.|\
          I've actually applied it already.|Dropped it and applied patch.|Queued for the upcoming pull request.|Queued for the merge window.|\
          Fixed the typo before the colon and applied.|It could be simplified, and applied anyway.|\
          Thanks, these are on for-next.|Sorry, for the delay I picked it up but have a remark.|Since this was the last I also pushed the series to lark-next.|\
          Folded and for-next updated.|Fixups folded, thanks.|Thanks, I've folded the fix to the patch.|Squashed with the offending commit.|\
          Thanks, I added this (and the below) to lark.git|Will queue in lark-clk for v6.9.|It has been queued up as 6.9 material.|\
          Queued with a shorter changelog.|Patchset pushed, thanks.|I have pushed it upstream.|With a new changelog added to lark-next.|The patch is now in lark-next.|\
          Reluctantly applied.|Applied after dropping the tag.|Applied under an edited subject, thanks!|This is on for-next, with a fixup.|\
          All patches have been committed.|I have now pushed this series.|I merged these into lark/stable-6.7|The series has been in linux-next for a week.|\
          Thanks, applied the fix in the original patch.|Merged into the original patch itself.|\
          Acked-by: Bo <bo@example.org>\nApplied it to #lark-for-next.",
        ),
        (
            Some(Verb::Dropped),
            "I dropped it for now.|It breaks the build, so I'll drop this one.|It broke linux-next so I'm dropping it.|\
          I pulled and then unpulled again.|I pulled this, but then I ended up unpulling.|Dropped from lark-next.|I added them to devel but they fail so they got removed again.",
        ),
        (
            Some(Verb::Nak),
            "NAK.|Sorry, but it's a NAK from me.|No way, nack|Hard NAK on this.|Still NAK with the same reason.|Patch set to Rejected.|\
          We will not be applying this patch.|I already NAK-ed this.|Here's my NAK for this patch.|\
          Sorry, I have to NAK this.|I nack both patches.|Consider this a NAK.|NAK since it breaks the ABI.|All 3 patches NACKed.",
        ),
        (
            Some(Verb::Superseded),
            "Patch set to Superseded.|This one is superseded by the next.|This series is obsolete.|This is superseded by my new series.|\
          I just sent a v2.|V3 has been posted.|I have sent out a new version.",
        ),
        (
            None,
            "With this applied, it hangs.|Patch applied to lark_timer.c|Squashed the two helpers into one.|Has it been applied?|Not applied.|Once that is in, applied.|\
          Pushed to github for review.|Added to my review list.|Added to the changelog per your review.|\
          This can't be applied.|I thought I had applied this.|The mask is applied to the flags.|\
          Thanks, applied the fix in the second patch.|It is applied after clearing the flag.|Added to man/lark.8|\
          The series is now on hold until next cycle.|Thanks, now on to the next one.|The series is on net-next.|The series is in queue for review.|\
          Applied after rebasing, but the build fails.|OK, moved to net-next.|These patches are in linux-next.|\
          The patch is in for-next.|The series is in good shape.|The patches are still in lark-next.|I added it to lark/x.c|Both pages are merged into one.|\
          I added this to the comment.|Merged with the one above.|It is sorted, and queued up for execution.|\
          I applied the acks I got to my patches on that branch.|Please drop this.|Drop this.|\
          I'll drop the lock first.|I removed it.|Added:|I will queue it for 6.9 if Bo agrees.|It will queue it in the next slot.|This is not a NAK.|NACK is sent by the device.|I'll get it applied.|\
          The data is committed to disk.|Applying this breaks the build.|I won't apply this until Bo agrees.|Send v3, and I will apply it to lark-fixes.|The wren PR was merged.|Bo's series is now in lark-next.|The PR was merged, so please rebase.|The PR is merged once Bo agrees.|Updated.|The request is rejected.|\
          Hold v3 back before this can be tested and applied.|It needs to be rebased and applied to lark-next.|Wait until it is reviewed and merged.|\
          I applied the series on top of v6.9.|I applied this and ran the tests.|Applied your patch on next-20240102.|It should not be a node but folded into the parent.|\
          Added to the next version.|Just applied your set on my board.|It was merged / nacked / reviewed.|It broke when I pushed it to lark-next.|This is in mainline.|\
          With your patch added to linux-next, I still see the crash.|For testing I applied the series to lark-next.|To reproduce I applied this patch to mainline.|\
          I just added your patch to 6.8.10 / 6.8.12 it also fixes the problem.|Thanks for looking, this is on linux-next.|The address is sent but NACKed.|\
          A like patch was posted last year and NAKed.|Consider a NACK from the device.|The request is prepared and queued with interrupts disabled.|\
          The two masks are computed and applied together.|The PMD is unused and folded.|This belongs in patch 1, squashed with the one before.|\
          I have queued up a couple that do the same.|I also pulled out that fix to the top.|\
          The flag is obsolete.|It was superseded by the new call.|I will send a v2.|You sent v2 too soon.|I pushed it.|\
          The levels are folded into the top.|With this added to the tree, it hangs.|I am not going to NAK it.|\
          Bo will get it acked and queued.|It has to be reverted and dropped.|My NAK on v1 was a mistake.|It's added in the devel branch.|It is applied to the pull up resistor.|The patch [1] has been applied to wren/for-next.",
        ),
    ];
    for (expected, texts) in table {
        for text in texts.split('|') {
            assert_eq!(verb(text), expected, "{text}");
        }
    }
}
