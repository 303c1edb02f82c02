package daemon

import "fmt"

// shortName reaches the directory however deep it lies: a socket's path has room for 107 bytes.
func (d socketDir) shortName() string { return fmt.Sprintf("/proc/self/fd/%d", d.Fd()) }
