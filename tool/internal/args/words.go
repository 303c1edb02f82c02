package args

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// expectation says what a scalar of shape s must be, given that data was not.
func expectation(s *shape, data json.RawMessage) string {
	switch {
	case s.typ == timeType:
		return "must be a date and time such as 2006-01-02T15:04:05Z"
	case s.kind == encoded && !decodesItself(s.typ):
		return "must be a base64 string"
	case s.kind == text, s.kind == encoded:
		return "must be a string"
	case s.kind == boolean:
		return "must be true or false"
	case s.kind == number:
		return "must be a number"
	case s.kind != integer:
		return "has the wrong type"
	case strings.Trim(string(data), "-0123456789") != "":
		return "must be an integer"
	}
	spare := 64 - s.typ.Bits()
	if reflect.Zero(s.typ).CanUint() {
		return fmt.Sprintf("must be an integer from 0 to %d", uint64(math.MaxUint64)>>spare)
	}
	return fmt.Sprintf("must be an integer from %d to %d", int64(math.MinInt64)>>spare, int64(math.MaxInt64)>>spare)
}

var comparisons = map[string]string{
	"min": "at least", "gte": "at least", "gt": "more than",
	"max": "at most", "lte": "at most", "lt": "less than",
	"len": "exactly", "eq": "equal to", "ne": "different from",
}

// demand puts into words a rule of one of s's fields, which a value of type t broke.
func (s *shape) demand(r rule, k reflect.Kind, t reflect.Type) string {
	comparison := comparisons[r.name]
	switch {
	case len(r.siblings()) > 0:
		return s.relation(r)
	case r.name == "required":
		return nonZero(k)
	case r.name == "oneof":
		return "must be one of: " + strings.Join(r.words(), ", ")
	case r.name == "unique":
		return "must not contain duplicates"
	case comparison == "" || r.param == "":
		return fmt.Sprintf("must satisfy the rule %q", r)
	case k == reflect.String && r.name != "eq" && r.name != "ne":
		return "must have " + comparison + " " + count(r.param, "character")
	case k == reflect.Slice, k == reflect.Array, k == reflect.Map:
		return "must have " + comparison + " " + count(r.param, "item")
	}
	if bound, ok := r.number(t); ok {
		return "must be " + comparison + " " + bound.String()
	}
	return "must be " + comparison + " " + r.param
}

func nonZero(k reflect.Kind) string {
	switch {
	case k == reflect.Bool:
		return "must be true"
	case reflect.Int <= k && k <= reflect.Float64:
		return "must not be zero"
	}
	return "must not be empty"
}

var relations = map[string]string{
	"required_if":          "is required when %s",
	"required_unless":      "is required unless %s",
	"required_with":        "is required with %s",
	"required_with_all":    "is required with all of %s",
	"required_without":     "is required without %s",
	"required_without_all": "is required without any of %s",
	"excluded_if":          "must be left out when %s",
	"excluded_unless":      "must be left out unless %s",
	"excluded_with":        "must be left out with %s",
	"excluded_with_all":    "must be left out with all of %s",
	"excluded_without":     "must be left out without %s",
	"excluded_without_all": "must be left out without any of %s",
}

// relation puts into words a rule that refers to other fields of s.
func (s *shape) relation(r rule) string {
	siblings, words := r.siblings(), r.words()
	terms := slices.Clone(siblings)
	for i, goPath := range siblings {
		path, _ := s.jsonPath(goPath)
		terms[i] = "'" + path + "'"
		if len(words) == 2*len(siblings) {
			terms[i] += " is " + words[2*i+1]
		}
	}
	others := strings.Join(terms, ", ")
	if format, ok := relations[r.name]; ok {
		return fmt.Sprintf(format, others)
	}
	if comparison, ok := comparisons[strings.TrimSuffix(strings.TrimSuffix(r.name, "field"), "cs")]; ok {
		return "must be " + comparison + " " + others
	}
	return fmt.Sprintf("must satisfy the rule %q with %s", r.name, others)
}

func count(n, noun string) string {
	if n == "1" {
		return "1 " + noun
	}
	return n + " " + noun + "s"
}
