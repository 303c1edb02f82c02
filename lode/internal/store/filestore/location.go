package filestore

import "os"

// IsIn reports whether dir is the store's directory, by whatever name.
func (s *Store) IsIn(dir string) bool {
	own, errOwn := os.Stat(s.dir)
	other, errOther := os.Stat(dir)
	return errOwn == nil && errOther == nil && os.SameFile(own, other)
}
