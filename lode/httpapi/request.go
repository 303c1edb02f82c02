package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/web"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

// read decodes and checks the request's JSON object. It returns the whole object as well.
func read[T any](x *exchange) (req T, fields lode.Fields, err error) {
	body, err := x.body()
	if err != nil {
		return req, nil, err
	}
	fields, err = lode.ParseFields(body)
	if err = cmp.Or(x.screen(body, fields), err); err != nil {
		return req, nil, err
	}
	// Names must match exactly, whereas encoding/json would take "ID" for "id".
	for field, value := range reflect.ValueOf(&req).Elem().Fields() {
		if err := fields.Decode(jsonName(field), value.Addr().Interface()); err != nil {
			return req, nil, invalidf("%w", err)
		}
	}
	return req, fields, explain(validate.Struct(req))
}

// once reads a request that needs no body. One that is no object has no key, and is not refused.
func (x *exchange) once() (lode.Once, error) {
	body, err := x.body()
	if err != nil {
		return lode.Once{}, err
	}
	var key string
	fields, _ := lode.ParseFields(body)
	if err := fields.Decode("requestKey", &key); err != nil {
		return lode.Once{}, invalidf("%w", err)
	}
	return x.session.Once(key), nil
}

func (x *exchange) body() ([]byte, error) {
	body, err := x.w.ReadBody(x.r, x.bodyLimit())
	if errors.Is(err, web.ErrTooLarge) {
		return nil, x.overLimit(x.bodyLimit())
	} else if err != nil {
		return nil, invalidf("the body did not arrive whole within %v", x.h.opts.ClientTimeout)
	}
	return body, x.revocation() // a body can be slow
}

func (x *exchange) bodyLimit() int64 {
	if x.route != nil && x.route.takesImages {
		return x.h.opts.MaxBodyBytes + x.h.imageRoom
	}
	return x.h.opts.MaxBodyBytes
}

// overLimit is a 413 only for a body that announced its length.
func (x *exchange) overLimit(limit int64) error {
	if x.r.ContentLength < 0 {
		return invalidf("the body is over the limit of %d bytes", limit)
	}
	return fmt.Errorf("%w: its body has %d bytes, and the limit is %d", fault.ErrTooLarge, x.r.ContentLength, limit)
}

// screen applies the rules that hold for every request's object.
func (x *exchange) screen(body []byte, fields lode.Fields) error {
	if limit := x.h.opts.MaxBodyBytes + int64(len(fields["images"])); int64(len(body)) > limit {
		return x.overLimit(limit)
	}
	for _, value := range fields {
		if 1+depth(value) > x.h.opts.MaxDepth {
			return invalidf("the JSON is nested more than %d deep", x.h.opts.MaxDepth)
		}
	}
	if name := x.authority(fields); name != "" && x.h.opts.Authorize == nil {
		return fmt.Errorf("%w: %s is accepted only by a server that has a token", fault.ErrUnauthorized, name)
	}
	return nil
}

// authority names one of the fields that a toolkit would take on trust, if there is any.
func (x *exchange) authority(fields lode.Fields) string {
	for _, name := range x.h.engine.Authority() {
		if given(fields, name) {
			return name
		}
	}
	return ""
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
	return invalidf("%s is %s", name, first.Tag())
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

// count reads a query parameter. What is not a whole number counts as 0.
func (x *exchange) count(name string) int {
	n, _ := strconv.ParseUint(x.r.URL.Query().Get(name), 10, 31) // too large a number gives the largest
	return int(n)
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", lode.ErrInvalid, fmt.Errorf(format, args...))
}
