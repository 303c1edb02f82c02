package netns

import "syscall"

func init() {
	families, ok := syscall.Getenv(Variable)
	if !ok {
		return
	}
	send(syscall.Open("/proc/self/ns/user", syscall.O_RDONLY, 0))
	send(syscall.Open("/proc/self/ns/net", syscall.O_RDONLY, 0))
	for _, letter := range families {
		family := syscall.AF_INET
		if letter == IPv6 {
			family = syscall.AF_INET6
		}
		send(syscall.Socket(family, syscall.SOCK_STREAM, 0))
	}
	syscall.Exit(0)
}

func send(fd int, err error) {
	var rights []byte
	if err == nil {
		rights = syscall.UnixRights(fd)
	}
	if syscall.Sendmsg(ReplyFD, []byte{0}, rights, nil, 0) != nil {
		syscall.Exit(1)
	}
}
