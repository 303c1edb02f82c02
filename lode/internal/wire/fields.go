package wire

import (
	"encoding/json"
	"maps"
)

// EncodeBeside returns one object, with the toolkits' fields beside those of v, which win.
func EncodeBeside[T any](v T, extra map[string]json.RawMessage) ([]byte, error) {
	own, err := membersOf(v)
	if err != nil {
		return nil, err
	}
	all := map[string]json.RawMessage{}
	maps.Copy(all, extra)
	maps.Copy(all, own)
	return Compact(all)
}

// DecodeBeside undoes [EncodeBeside].
func DecodeBeside[T any](data []byte) (v T, extra map[string]json.RawMessage, err error) {
	if err := json.Unmarshal(data, &v); err != nil {
		return v, nil, err
	}
	own, err := membersOf(v)
	if err == nil {
		err = json.Unmarshal(data, &extra)
	}
	maps.DeleteFunc(extra, func(name string, _ json.RawMessage) bool { return own[name] != nil })
	return v, extra, err
}

func membersOf[T any](v T) (members map[string]json.RawMessage, err error) {
	data, err := Compact(&v)
	if err == nil {
		err = json.Unmarshal(data, &members)
	}
	return members, err
}
