package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// A session of lode 0.5.0 has a session.json and a log.jsonl, and no journal.
// Readers get the journal that it would have; its first lease writes that down.

// legacyHead reads the session.json of a session that has no journal.
func (s *Store) legacyHead(id string) (store.Identity, json.RawMessage, error) {
	path := s.sessionPath(id, headName)
	data, err := os.ReadFile(path)
	if err != nil {
		return store.Identity{}, nil, asNotFound(err)
	}
	var head bytes.Buffer
	var fields struct {
		RequestKey string          `json:"requestKey"`
		Store      json.RawMessage `json:"store"`
	}
	if json.Unmarshal(data, &fields) != nil || json.Compact(&head, data) != nil || head.Bytes()[0] != '{' {
		return store.Identity{}, nil, fmt.Errorf("%s is damaged: it is not a session's JSON object", path)
	}
	if fields.Store != nil {
		return store.Identity{}, nil, fmt.Errorf("%s is missing", s.sessionPath(id, journalName))
	}
	return store.Identity{ID: id, Key: fields.RequestKey}, head.Bytes(), nil
}

// legacyJournal converts a session, in memory.
func (s *Store) legacyJournal(id string) (store.Identity, []byte, error) {
	identity, head, err := s.legacyHead(id)
	if err != nil {
		return store.Identity{}, nil, err
	}
	log, err := os.ReadFile(s.sessionPath(id, logName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return store.Identity{}, nil, err
	}
	var commits []journal.Commit
	for line := range bytes.Lines(log) {
		for _, entry := range legacyEntries(bytes.TrimSpace(line)) {
			commits = append(commits, journal.Commit{Records: []journal.Record{{Entry: true, Data: entry}}})
		}
	}
	commits = append(commits, journal.Commit{Head: head})
	return identity, journal.Encode(journal.Header(identity), commits...), nil
}

// legacyEntries returns the whole entries in a line. After a crash, 0.5.0
// appended to the torn line, so there may be fragments and several entries.
func legacyEntries(line []byte) (entries []json.RawMessage) {
	if bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
		return []json.RawMessage{line}
	}
	for {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			return entries
		}
		line = line[start:]
		// An object nested in a fragment does not have both of these.
		var entry struct {
			Type *string  `json:"type"`
			Time *float64 `json:"time"`
		}
		decoder := json.NewDecoder(bytes.NewReader(line))
		if decoder.Decode(&entry) != nil || entry.Type == nil || entry.Time == nil {
			line = line[1:]
			continue
		}
		end := decoder.InputOffset()
		entries, line = append(entries, line[:end]), line[end:]
	}
}

type legacySource struct {
	*bytes.Reader
	name string
}

func (s legacySource) Name() string { return s.name }

func (s *Store) legacyView(id string) (sessionView, error) {
	_, data, err := s.legacyJournal(id)
	if err != nil {
		return sessionView{}, err
	}
	source := legacySource{bytes.NewReader(data), s.sessionPath(id, logName)}
	state, err := journal.Latest(source, source.Size())
	return sessionView{source, state, func() {}}, err
}

// migrate gives a session its journal. That comes last, and until then the
// old files are untouched, so after a crash migration starts again.
func (s *Store) migrate(ctx context.Context, id string) error {
	identity, data, err := s.legacyJournal(id)
	if err != nil {
		return err
	}
	for _, name := range []string{headName, logName} {
		path := s.sessionPath(id, name)
		original, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(s.writeDurably(path+".orig", original), os.Chmod(path, 0o600)); err != nil {
			return err
		}
	}
	// The session may have been copied here after the index was built.
	if err := errors.Join(s.markRecent(ctx, identity, true), s.restoreKey(ctx, identity)); err != nil {
		return err
	}
	return s.writeDurably(s.sessionPath(id, journalName), data)
}
