package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// format is the value of --output.
type format string

const (
	forPeople format = ""
	asJSON    format = "json"
	asYAML    format = "yaml"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(typed string) error {
	if *f = format(strings.ToLower(strings.TrimSpace(typed))); *f != asJSON && *f != asYAML {
		return errors.New("use json or yaml")
	}
	return nil
}

// colour is a terminal's code for it.
type colour string

const (
	plain  colour = ""
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// printer is the only way to the terminal, and escapes all that it is given.
type printer struct {
	w        io.Writer
	coloured bool
	// err is that of the first write that failed.
	err error
}

func newPrinter(w io.Writer) *printer { return &printer{w: w, coloured: printers.AllowsColorOutput(w)} }

func (p *printer) write(safe string) {
	_, err := io.WriteString(p.w, safe)
	p.err = cmp.Or(p.err, err)
}

func (p *printer) line(c colour, format string, args ...any) {
	line := strings.TrimRight(text.Escape(fmt.Sprintf(format, args...)), " ")
	if p.coloured && c != plain {
		line = "\x1b[" + string(c) + "m" + line + "\x1b[0m"
	}
	p.write(line + "\n")
}

// data prints a value for programs, which read back the very same text.
func (p *printer) data(f format, value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	// JSON's own escapes stop short of DEL, C1 controls and marks that reorder text.
	var safe strings.Builder
	for _, r := range string(encoded) + "\n" {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	if f == asJSON {
		p.write(safe.String())
		return nil
	}
	encoded, err = yaml.JSONToYAML([]byte(safe.String()))
	p.write(string(encoded))
	return err
}
