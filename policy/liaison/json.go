package liaison

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// decodeObject decodes an object that the broker would accept.
func decodeObject(data []byte, into any) error {
	if err := checkObject(data); err != nil {
		return err
	}
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong JSON type", mismatch.Field)
	}
	return err
}

// checkObject asks what the broker asks of all JSON, and encoding/json does
// not: that it is UTF-8, and repeats no key at any depth.
func checkObject(data []byte) error {
	if !utf8.Valid(data) {
		return errors.New("it is not UTF-8")
	}
	if !json.Valid(data) || bytes.TrimSpace(data)[0] != '{' {
		return errors.New("it is not a JSON object")
	}
	type member struct {
		object int // its offset
		key    string
	}
	var (
		open []int  // the objects around i
		last []byte // the last string before i
		seen = map[member]bool{}
	)
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '{':
			open = append(open, i)
		case '}':
			open = open[:len(open)-1]
		case '"':
			last = leadingString(data[i:])
			i += len(last) - 1
		case ':':
			m := member{object: open[len(open)-1]}
			if err := json.Unmarshal(last, &m.key); err != nil {
				return err
			}
			if seen[m] {
				return fmt.Errorf("it repeats the key %.32q", m.key)
			}
			seen[m] = true
		}
	}
	return nil
}

// leadingString returns the valid JSON string that data starts with.
func leadingString(data []byte) []byte {
	end := 1
	for ; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	return data[:end+1]
}
