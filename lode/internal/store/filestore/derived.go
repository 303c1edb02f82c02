package filestore

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// derived keeps a session's session.json and log.jsonl, which are for people
// and other programs. The store serves nothing from them, and never syncs them.
type derived struct {
	dir string
	log logMark
}

// A logMark describes log.jsonl as it was last written.
type logMark struct {
	Entries int    `json:"entries"`
	Size    int64  `json:"logSize"`
	CRC     uint32 `json:"logCrc"`
}

// Write advances the mark over p.
func (m *logMark) Write(p []byte) (int, error) {
	m.Entries += bytes.Count(p, []byte("\n"))
	m.Size += int64(len(p))
	m.CRC = crc32.Update(m.CRC, crc32.IEEETable, p)
	return len(p), nil
}

// A checkpoint is the key "store" of session.json.
type checkpoint struct {
	Format int `json:"format"`
	journal.Header
	Version int64 `json:"version"`
	Offset  int64 `json:"offset"`
	logMark
}

// openDerived finds out whether log.jsonl can be appended to. It can if it
// is as session.json describes it, and no further on than the journal.
func openDerived(dir string, state journal.State) derived {
	d := derived{dir: dir}
	var saved struct {
		Store checkpoint `json:"store"`
	}
	data, err := os.ReadFile(filepath.Join(dir, headName))
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Store.Entries > state.Entries {
		return d
	}
	log, err := os.Open(filepath.Join(dir, logName))
	if err != nil {
		return d
	}
	defer log.Close()
	var found logMark
	if _, err := io.Copy(&found, log); err == nil && found == saved.Store.logMark {
		d.log = found
	}
	return d
}

func (d *derived) refresh(w *journal.Writer) error {
	if err := d.extendLog(w); err != nil {
		return err
	}
	return d.writeHead(w.State())
}

func (d *derived) extendLog(w *journal.Writer) error {
	file, err := os.OpenFile(filepath.Join(d.dir, logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if size, err := file.Seek(0, io.SeekEnd); err != nil || size != d.log.Size {
		d.log = logMark{}
		if err := file.Truncate(0); err != nil {
			return err
		}
	}
	mark := d.log
	out := bufio.NewWriterSize(io.MultiWriter(file, &mark), 32<<10)
	for r, err := range w.Records(d.log.Entries) {
		if err != nil {
			return err
		}
		if r.Entry {
			_, _ = out.Write(r.Data) // Flush reports the errors
			_ = out.WriteByte('\n')
		}
	}
	if err := out.Flush(); err != nil {
		// Give back the room, which the journal needs more.
		return errors.Join(err, file.Truncate(d.log.Size))
	}
	d.log = mark
	return nil
}

func (d *derived) writeHead(state journal.State) error {
	checkpoint, err := json.Marshal(checkpoint{journal.Format, state.Header, state.Version, state.End, d.log})
	if err != nil {
		return err
	}
	fields := bytes.TrimSpace(state.Head)
	fields = bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimPrefix(fields, []byte("{")), []byte("}")))
	separator := ""
	if len(fields) > 0 {
		separator = ","
	}
	data := fmt.Appendf(nil, "{%s%s\"store\":%s}\n", fields, separator, checkpoint)

	path := filepath.Join(d.dir, headName)
	if old, _ := os.ReadFile(path); bytes.Equal(old, data) {
		return nil
	}
	// Not renameio, which would sync.
	if err := os.WriteFile(path+".tmp", data, 0o600); err != nil {
		return errors.Join(err, os.Remove(path+".tmp"))
	}
	return os.Rename(path+".tmp", path)
}
