package web

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
)

// actions are a page's forms, by the value of their field "do".
type actions map[string]handler

// run shows the page again, with what was typed, if the form is refused.
func (a actions) run(v *visit, show handler) error {
	if v.caller.IsAnonymous() {
		return auth.ErrNoToken
	}
	act := a[v.sent("do")]
	if act == nil {
		return fault.Invalid.Errorf("this page has no such form")
	}
	err := act(v)
	if _, refused := errors.AsType[*fault.Error](err); !refused {
		return err
	}
	v.status, v.refusal = v.Explain(v.ctx(), err)
	return show(v)
}

// sent is a field of the form that was posted. A browser ends a text area's lines with CRLF.
func (v *visit) sent(name string) string {
	return strings.ReplaceAll(strings.TrimSpace(v.r.PostForm.Get(name)), "\r\n", "\n")
}

func (v *visit) ticked(name string) bool { return v.sent(name) != "" }

// sentList splits a field at commas and white space. It is never nil, since an empty list removes a rule.
func (v *visit) sentList(name string) []string {
	return append([]string{}, strings.Fields(strings.ReplaceAll(strings.Join(v.r.PostForm[name], " "), ",", " "))...)
}

// sentNumber is nil for an empty field.
func (v *visit) sentNumber(name, label string, least, most int) (*int, error) {
	if v.sent(name) == "" {
		return nil, nil
	}
	n, err := strconv.Atoi(v.sent(name))
	if err != nil || n < least || n > most {
		return nil, fault.Invalid.Errorf("%s must be a whole number from %d to %d", label, least, most)
	}
	return &n, nil
}

// sentID names a row that a button removes.
func (v *visit) sentID() int64 {
	id, _ := strconv.ParseInt(v.sent("id"), 10, 64) // nothing has the id 0
	return id
}

// question is asked before something is destroyed.
type question struct {
	title, consequence, button string
	// subjects lists what it is about, if they are several.
	subjects []string
	// harmless is for a button that destroys nothing.
	harmless bool
}

// ask shows the question, whose button sends the same form again. Only then is act called.
func (v *visit) ask(q question, act func() error) error {
	if v.ticked("confirmed") {
		return act()
	}
	return v.show(questionPage(v, q))
}

// form draws the fields of one of a page's forms.
type form struct {
	v  *visit
	do string
}

func (v *visit) form(do string) form { return form{v, do} }

func (f form) wasRefused() bool { return f.v.refusal != "" && f.v.sent("do") == f.do }

func (f form) id(name string) string { return f.do + "-" + name }

// value is what was typed if this form was refused, and otherwise what the field starts with.
func (f form) value(name, initial string) string {
	if f.wasRefused() {
		return f.v.r.PostForm.Get(name)
	}
	return initial
}

func (f form) isChosen(name, value string, initial ...string) bool {
	if f.wasRefused() {
		initial = f.v.r.PostForm[name]
	}
	return slices.Contains(initial, value)
}

// field is something to type in.
type field struct {
	name, label, value, hint, example string
	// kind is the input's type, by default text. With rows it is a text area.
	kind                  string
	rows                  int
	required, code, focus bool
}

// option is one of several choices.
type option struct{ value, label, hint string }

func optionsOf(values []string) []option {
	options := make([]option, len(values))
	for i, value := range values {
		options[i] = option{value: value, label: value}
	}
	return options
}

// onIf is the value of a lone checkbox.
func onIf(on bool) string {
	if on {
		return "on"
	}
	return ""
}
