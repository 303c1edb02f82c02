package githost

import (
	"errors"
	"fmt"
	"io"
	"strconv"
)

// Git frames messages as packets: four hexadecimal digits of length, which
// count themselves, and then the data. See gitprotocol-common(5).
const (
	flushPacket = "0000"
	maxPacket   = 65520
)

var errProtocol = errors.New("not a git request")

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

// readPacket returns "" for a flush packet. It reads nothing past the packet.
func readPacket(r io.Reader) (string, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return "", err
	}
	if string(head[:]) == flushPacket {
		return "", nil
	}
	size, err := strconv.ParseUint(string(head[:]), 16, 16)
	if err != nil || size <= 4 || size > maxPacket {
		return "", fmt.Errorf("%w: a packet's length is %q", errProtocol, head)
	}
	data := make([]byte, size-4)
	_, err = io.ReadFull(r, data)
	return string(data), err
}

// The channels that share a connection, once the client has asked for side-band-64k.
const (
	bandReport  = "\x01"
	bandMessage = "\x02"
)

func onBand(band, data string) (packets string) {
	for data != "" {
		n := min(len(data), maxPacket-5)
		packets, data = packets+packet(band+data[:n]), data[n:]
	}
	return packets
}
