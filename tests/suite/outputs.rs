//! Output files.

use std::fs;
use std::path::Path;

use plurifit::Error;
use plurifit::io::Outputs;

#[test]
fn files_are_replaced_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    for (commits, expected) in [(false, "old"), (true, "new")] {
        let mut outputs = Outputs::new(&[]);
        let mut output = outputs.create(&path).unwrap();
        output.put(b"new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        if commits {
            outputs.commit().unwrap()
        } else {
            drop(outputs)
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn inputs_repeats_and_missing_folders_are_refused_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::write(at("in"), "data").unwrap();
    let mut outputs = Outputs::new(&[&at("in")]);
    outputs.create(&at("out")).unwrap();
    outputs.create(Path::new("-")).unwrap();
    let mut refusal = |path: &Path| outputs.create(path).err().unwrap().to_string();
    assert!(refusal(&at("./in")).contains("is an input"));
    assert!(refusal(&at("./out")).contains("two outputs"));
    assert!(refusal(Path::new("-")).contains("two outputs"));
    assert!(refusal(&at("absent/out")).contains("the folder does not exist"));
    assert!(matches!(outputs.create(folder.path()), Err(Error::Io { .. })));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let mode = |name| fs::metadata(at(name)).unwrap().permissions().mode() & 0o777;
    fs::write(at("in"), "data").unwrap();
    fs::write(at("private"), "old").unwrap();
    fs::set_permissions(at("private"), fs::Permissions::from_mode(0o600)).unwrap();
    fs::hard_link(at("in"), at("hard")).unwrap();
    symlink("in", at("soft")).unwrap();
    symlink("private", at("link")).unwrap();

    let mut outputs = Outputs::new(&[&at("in")]);
    assert!(outputs.create(&at("hard")).is_err() && outputs.create(&at("soft")).is_err());
    for name in ["link", "fresh", "/dev/null"] {
        outputs.create(&at(name)).unwrap().put(b"new").unwrap();
    }
    outputs.commit().unwrap();
    assert!(at("link").is_symlink() && fs::read(at("private")).unwrap() == b"new");
    assert_eq!((mode("private"), mode("fresh")), (0o600, mode("in")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut outputs = Outputs::new(&[]);
    outputs.create(&folder.path().join("out")).unwrap().put(b"new").unwrap();
    outputs.create(Path::new("/dev/full")).unwrap().put(b"new").unwrap();
    let Err(Error::Io { path, source }) = outputs.commit() else { panic!("no error") };
    assert_eq!((path.as_path(), source.kind()), (Path::new("/dev/full"), std::io::ErrorKind::StorageFull));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
