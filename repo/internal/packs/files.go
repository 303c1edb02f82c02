package packs

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Path returns the file of the named pack in dir.
func Path(dir, name string) string { return filepath.Join(dir, "pack-"+name+".pack") }

// files has the index last, since git finds a pack by that.
func files(dir, name string) [2]string {
	return [2]string{Path(dir, name), filepath.Join(dir, "pack-"+name+".idx")}
}

// nameOf returns the pack that a file in a pack directory is a part of, if any.
func nameOf(file string) (name string, ok bool) {
	return strings.CutPrefix(strings.TrimSuffix(file, filepath.Ext(file)), "pack-")
}

// List names the packs in dir.
func List(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a new mirror has none
	for _, entry := range entries {
		if name, ok := nameOf(entry.Name()); ok && filepath.Ext(entry.Name()) == ".pack" {
			names = append(names, name)
		}
	}
	return names
}

// Holds reports whether the named pack in dir has an object.
func Holds(dir, name, id string) bool {
	index, errIndex := os.ReadFile(files(dir, name)[1]) // it has each object's id, as bytes
	raw, errID := hex.DecodeString(id)
	return errIndex == nil && errID == nil && bytes.Contains(index, raw)
}

// Remove removes the named packs from dir, with all that git keeps beside them.
func Remove(dir string, names []string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries { // sorted, so a pack's index goes before it
		if name, ok := nameOf(entry.Name()); ok && slices.Contains(names, name) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// place gives the directory to the pack that from has, in place of any copy of its
// own. Check, unless nil, must first accept each file, or nothing is placed.
func (s Store) place(p Pack, from, to string, check func(file string) error) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	sources, targets := files(from, p.Name), files(to, p.Name)
	if isSame(sources[0], targets[0]) && isSame(sources[1], targets[1]) {
		return nil
	}
	temps := [2]string{filepath.Join(to, "tmp_pack_"+p.Name), filepath.Join(to, "tmp_idx_"+p.Name)}
	removeTemps := func() { _, _ = os.Remove(temps[0]), os.Remove(temps[1]) }
	removeTemps() // what a crash left
	defer removeTemps()
	for i, source := range sources {
		var err error
		if s.Copies || os.Link(source, temps[i]) != nil {
			err = copyFile(source, temps[i])
		}
		if err == nil && check != nil {
			err = check(temps[i])
		}
		if err != nil {
			return err
		}
	}
	if err := os.Rename(temps[0], targets[0]); err != nil {
		return err
	}
	return os.Rename(temps[1], targets[1])
}

func isSame(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func copyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Sync(), dst.Close())
}

// verify checks the hash that ends a pack or its index, so that damage is not handed on.
func verify(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	hash := sha1.New()
	_, errBody := io.CopyN(hash, f, info.Size()-sha1.Size)
	stored, errHash := io.ReadAll(f)
	if !bytes.Equal(stored, hash.Sum(nil)) {
		return fmt.Errorf("%s is damaged", file)
	}
	return errors.Join(errBody, errHash)
}
