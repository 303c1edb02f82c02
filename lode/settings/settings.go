// Package settings reads lode's variables and settings files.
//
// [Read] takes variables as all of lode does: the last of a name counts, an empty
// one is unset, and a wrong one is an error that names it.
//
// [Load] adds up the user's file and a project's. A project's file is written by
// whoever wrote the project, so it can only narrow until [File.Trust] is called.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/go-playground/validator/v10"

	"github.com/lode-agent/lode/policy"
)

// Values returns the variables of environ, a list such as [os.Environ], by name.
// They lose the line break that a file with CRLF leaves when it is sourced.
func Values(environ []string) map[string]string {
	values := env.ToMap(environ)
	for name, value := range values {
		values[name] = strings.TrimRight(value, "\r\n")
	}
	return values
}

// Read fills the struct T from environ, by the tags of github.com/caarlos0/env.
//
// A bool is true for "1" alone. An int is not negative, a [time.Duration] is in
// whole seconds, and a []string is separated by commas or spaces. A field with
// no rule may be a [policy.Secret]. A variable that is set must pass the rule in its
// field's validate tag, which the tag want describes to the user.
func Read[T any](environ []string) (into T, err error) {
	values := Values(environ)
	err = env.ParseWithOptions(&into, env.Options{Environment: values, FuncMap: parsers()})
	unparsed, _ := errors.AsType[env.ParseError](err)
	rules := validator.New()
	for field, value := range reflect.ValueOf(into).Fields() {
		name, rule := field.Tag.Get("env"), field.Tag.Get("validate")
		if text := values[name]; text != "" && (field.Name == unparsed.Name || rule != "" && rules.Var(value.Interface(), rule) != nil) {
			return into, fmt.Errorf("%s is %q, and must be %s", name, text, wanted(field))
		}
	}
	return into, err
}

func parsers() map[reflect.Type]env.ParserFunc {
	return map[reflect.Type]env.ParserFunc{
		reflect.TypeFor[bool]():          func(text string) (any, error) { return text == "1", nil },
		reflect.TypeFor[policy.Secret](): func(text string) (any, error) { return policy.NewSecret(text), nil },
		reflect.TypeFor[[]string](): func(text string) (any, error) {
			return strings.Fields(strings.ReplaceAll(text, ",", " ")), nil
		},
		reflect.TypeFor[int](): func(text string) (any, error) {
			n, err := strconv.ParseUint(text, 10, 31)
			return int(n), err
		},
		reflect.TypeFor[time.Duration](): func(text string) (any, error) {
			n, err := strconv.ParseUint(text, 10, 31)
			return time.Duration(n) * time.Second, err
		},
	}
}

// wanted describes the values that a field takes.
func wanted(field reflect.StructField) string {
	var kind string
	switch field.Type {
	case reflect.TypeFor[int](), reflect.TypeFor[*int]():
		kind = "a whole number"
	case reflect.TypeFor[time.Duration]():
		kind = "a whole number of seconds"
	default:
		kind = "a valid " + field.Type.String()
	}
	if bound, ok := strings.CutPrefix(field.Tag.Get("validate"), "gt="); ok {
		kind += " above " + bound
	}
	return cmp.Or(field.Tag.Get("want"), kind)
}
