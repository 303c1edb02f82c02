//go:build linux

package writes

const foreignOpen, foreignOpenat = 5, 322

var olderCalls map[uint32]call
