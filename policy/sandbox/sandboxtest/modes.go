package sandboxtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// makesNoSetIDFile tries each way to such a file. The files are empty, so that a failure harms nothing.
func makesNoSetIDFile(f *fixture) error {
	if os.Geteuid() != 0 {
		f.t.Skip("only a root host's commands are kept from this")
	}
	Need(f.t, "perl")
	f.sh(`touch a b c d; chmod u+s a; chmod 2755 b; ln -s c link; chmod 4755 link
		perl -MFcntl -e 'open F, "d"; chmod 04755, *F; sysopen G, "e", O_CREAT | O_WRONLY, 04755; sysopen H, "f", O_CREAT | O_WRONLY, 02755'`)
	return filepath.Walk(f.mounts.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			return fmt.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	})
}

func cannotChangeOtherModes(f *fixture) error {
	shown, hidden := f.dir("shown"), f.dir("state/other")
	f.opts.Read = []string{shown}
	// The device keeps the mode that it has.
	out := f.sh(`chmod 644 "$1/file" "$2/file"; ln -s "$1/file" link; chmod 644 link; chmod --reference=/dev/null /dev/null && echo changed the device`, shown, hidden)
	errs := []error{expect("changed /dev/null", os.Geteuid() == 0 && strings.Contains(out, "changed the device"), false)}
	for _, dir := range []string{shown, hidden} {
		info, err := os.Stat(filepath.Join(dir, "file"))
		f.must(err)
		errs = append(errs, expect(dir+"/file", info.Mode(), 0o600))
	}
	return errors.Join(errs...)
}

func changesItsOwnModes(f *fixture) error {
	Need(f.t, "tar")
	const script = `set -e; mkdir d; touch d/a; chmod 751 d/a; chmod 2770 d; chmod g-w "$PWD/d"
		cp -pr d copied; tar c d | tar xp -C ~; ln -s "$PWD/file" link; (cd d; chmod 640 ../link)
		stat -c %a d copied copied/a ~/d ~/d/a file; chmod 600 missing 2>&1 | grep -c 'No such file'`
	return expect("modes", f.sh(script), "2750\n2750\n751\n2750\n751\n640\n1\n")
}
