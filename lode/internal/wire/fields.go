package wire

import (
	"encoding/json"
	"maps"
)

// Encode returns one object, with the toolkits' fields beside those of s, which win.
func (s *Status) Encode(extra map[string]json.RawMessage) ([]byte, error) {
	own, err := s.fields()
	if err != nil {
		return nil, err
	}
	all := map[string]json.RawMessage{}
	maps.Copy(all, extra)
	maps.Copy(all, own)
	return Compact(all)
}

// DecodeStatus undoes [Status.Encode].
func DecodeStatus(data []byte) (s Status, extra map[string]json.RawMessage, err error) {
	if err := json.Unmarshal(data, &s); err != nil {
		return s, nil, err
	}
	own, err := s.fields()
	if err == nil {
		err = json.Unmarshal(data, &extra)
	}
	maps.DeleteFunc(extra, func(name string, _ json.RawMessage) bool { return own[name] != nil })
	return s, extra, err
}

func (s *Status) fields() (f map[string]json.RawMessage, err error) {
	data, err := Compact(s)
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	return f, err
}
