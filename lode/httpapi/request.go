package httpapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-playground/validator/v10"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

// read decodes and checks the request's JSON object. It returns the whole
// object as well, for toolkits, and the text that it came as.
func read[T any](x *exchange) (req T, fields lode.Fields, body []byte, err error) {
	if body, err = x.body(); err != nil {
		return req, nil, nil, err
	}
	if fields, err = lode.ParseFields(body); err != nil {
		return req, nil, nil, err
	}
	if err = x.screen(fields); err != nil {
		return req, nil, nil, err
	}
	if err = decode(fields, reflect.ValueOf(&req).Elem()); err != nil {
		return req, nil, nil, invalidf("%w", err)
	}
	return req, fields, body, explain(validate.Struct(req))
}

func (x *exchange) body() ([]byte, error) {
	opts := &x.h.opts
	_ = x.w.control.SetReadDeadline(time.Now().Add(opts.ClientTimeout)) // not every ResponseWriter has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(x.w.to, x.r.Body, opts.MaxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, invalidf("the body is over the limit of %d bytes", opts.MaxBodyBytes)
	} else if err != nil {
		return nil, invalidf("the body did not arrive whole within %v", opts.ClientTimeout)
	}
	_ = x.w.control.SetReadDeadline(time.Time{})
	return body, x.revocation() // a body can be slow
}

// screen applies the rules that hold for every request's object.
func (x *exchange) screen(fields lode.Fields) error {
	for _, value := range fields {
		if 1+depth(value) > x.h.opts.MaxDepth {
			return invalidf("the JSON is nested more than %d deep", x.h.opts.MaxDepth)
		}
	}
	if x.h.opts.Authorize == nil && given(fields, "execution") {
		return fmt.Errorf("%w: execution is accepted only by a server that has a token", fault.ErrUnauthorized)
	}
	return nil
}

// depth returns how deeply valid JSON nests.
func depth(text []byte) (deepest int) {
	level, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			level++
			deepest = max(deepest, level)
		case c == ']' || c == '}':
			level--
		}
	}
	return deepest
}

// decode fills a struct from the members with exactly its fields' names,
// whereas encoding/json would take "Tools" for "tools".
func decode(fields lode.Fields, into reflect.Value) error {
	for field, value := range into.Fields() {
		name := jsonName(field)
		if value.Kind() != reflect.Struct {
			if err := fields.Decode(name, value.Addr().Interface()); err != nil {
				return err
			}
			continue
		}
		var inner lode.Fields
		if err := fields.Decode(name, &inner); err != nil {
			return err
		}
		if err := decode(inner, value); err != nil {
			return fmt.Errorf("%s.%w", name, err)
		}
	}
	return nil
}

var validate = func() *validator.Validate {
	v := validator.New()
	v.RegisterTagNameFunc(jsonName)
	return v
}()

// explain words the validator's first finding.
func explain(err error) error {
	findings, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	first := findings[0]
	_, name, _ := strings.Cut(first.Namespace(), ".")
	switch rule := first.Tag(); {
	case rule == "required":
		return invalidf("%s is required", name)
	case rule == "unique":
		return invalidf("%s has a duplicate", name)
	case rule == "min" && first.Value() == "":
		return invalidf("%s is empty", name)
	default:
		return invalidf("%s must satisfy %s %s", name, rule, first.Param())
	}
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// given reports whether a member is there, and not null.
func given(fields lode.Fields, name string) bool {
	value, ok := fields[name]
	return ok && string(value) != "null"
}

// forbid refuses members that would otherwise be ignored, when whoever sent
// them would believe that they had taken effect.
func forbid(fields lode.Fields, where string, names ...string) error {
	for _, name := range names {
		if _, ok := fields[name]; ok {
			return invalidf("%s cannot be set in %s", name, where)
		}
	}
	return nil
}

// count reads a query parameter. What is not a whole number counts as 0.
func (x *exchange) count(name string) int {
	n, _ := strconv.ParseUint(x.r.URL.Query().Get(name), 10, 31) // too large a number gives the largest
	return int(n)
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", lode.ErrInvalid, fmt.Errorf(format, args...))
}
