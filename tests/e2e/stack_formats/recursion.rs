//! A recursive function's inclusive value counts once, whichever format tells of it.

use anyhow::Result;

use super::{calls, function};

/// In each, `main()` costs 10. Of that `f` takes 7, of which 4 go to calling itself.
const PROFILES: &[&str] = &[
    "main() 3\nmain();f 3\nmain();f;f 4\n",
    concat!(
        "app 1 1.000000: 3 cycles:\n\t1 main() (/app)\n\n",
        "app 1 1.000000: 3 cycles:\n\t2 f (/app)\n\t1 main() (/app)\n\n",
        "app 1 1.000000: 4 cycles:\n\t2 f (/app)\n\t3 f (/app)\n\t1 main() (/app)\n",
    ),
    r#"{"main()": {"ct": 1, "wt": 10}, "main()==>f": {"ct": 1, "wt": 7}, "f==>f@1": {"ct": 1, "wt": 4}}"#,
    // Tideways' extension can write recursion without its level.
    r#"{"main()": {"ct": 1, "wt": 10}, "main()==>f": {"ct": 1, "wt": 7}, "f==>f": {"ct": 1, "wt": 4}}"#,
    r#"{"0": "main()", "1": "main()", "2": "main()", "3": "main()==>f", "4": "main()==>f", "5": "main()==>f",
        "6": "main()==>f==>f@1", "7": "main()==>f==>f@1", "8": "main()==>f==>f@1", "9": "main()==>f==>f@1"}"#,
    r#"{"nodes": [{"id": 1, "callFrame": {"functionName": "main()"}},
        {"id": 2, "parent": 1, "callFrame": {"functionName": "f"}},
        {"id": 3, "parent": 2, "callFrame": {"functionName": "f"}}],
        "samples": [1, 2, 3, 1], "timeDeltas": [50, 3, 3, 4]}"#,
    r#"[{"ph": "X", "name": "main()", "ts": 0, "dur": 10}, {"ph": "X", "name": "f", "ts": 1, "dur": 7},
        {"ph": "X", "name": "f", "ts": 2, "dur": 4}]"#,
];

#[test]
fn recursion_counts_once_and_the_total_is_that_of_main() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    for profile in PROFILES {
        std::fs::write(&file, profile)?;
        let report = calls(file.path(), &[])?;
        let (main, f) = (function(&report, "main()"), function(&report, "f"));
        let values =
            [&report["total"], &main["inclusive"], &main["exclusive"], &f["inclusive"], &f["exclusive"]];
        assert_eq!(values.map(super::number), [10.0, 10.0, 3.0, 7.0, 7.0], "{profile}");
    }
    Ok(())
}
