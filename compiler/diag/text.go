package diag

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// Palette says whether to use a terminal's colours.
type Palette bool

// The palettes.
const (
	Plain    Palette = false
	Coloured Palette = true
)

// Styles for [Palette.Paint].
const (
	Bold   = "1"
	Red    = "1;31"
	Green  = "1;32"
	Yellow = "1;33"
	blue   = "1;34"
)

// Paint returns text in a style.
func (p Palette) Paint(style, text string) string {
	if p == Plain {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// WriteText writes diagnostics for a person, each with its source line.
func WriteText(w io.Writer, list []Diagnostic, palette Palette) error {
	out := bufio.NewWriter(w)
	for _, d := range list {
		style := Red
		if d.Severity != Error {
			style = Yellow
		}
		fmt.Fprintf(out, "%s %s %s\n", palette.Paint(Bold, place(d.Span)+":"),
			palette.Paint(style, fmt.Sprintf("%s[%s]:", d.Severity, d.Code)), Printable(d.Message))
		fmt.Fprint(out, Excerpt(d.Span, palette, style))
		for _, note := range d.Notes {
			fmt.Fprintf(out, "  %s %s", palette.Paint(blue, "note:"), Printable(note.Message))
			if note.Span.File != nil {
				fmt.Fprintf(out, " at %s", place(note.Span))
			}
			fmt.Fprintln(out)
			if d.showsBothPlaces() {
				fmt.Fprint(out, Excerpt(note.Span, palette, blue))
			}
		}
		if d.Request != nil {
			fmt.Fprintf(out, "  %s %s\n", palette.Paint(blue, "request:"), ShowRequest(d.Request))
		}
		if d.Help != "" {
			fmt.Fprintf(out, "  %s %s\n", palette.Paint(Green, "help:"), Printable(d.Help))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// showsBothPlaces reports whether the note's source line matters as much as the main one.
func (d *Diagnostic) showsBothPlaces() bool {
	return d.Code == fault.DuplicateKey || d.Code == fault.DuplicateName
}

func place(s Span) string {
	text := Printable(s.String())
	if strings.HasPrefix(strings.TrimSpace(text), "::") { // a CI runner would take it for a command
		return "./" + text
	}
	return text
}

// Excerpt returns the span's first line and, under it, a line of marks. It is
// empty if there is no text to show.
func Excerpt(s Span, palette Palette, style string) string {
	if s.File == nil || s.File.Text == "" {
		return ""
	}
	const reach = 100 // bytes shown on each side, so a minified file stays readable
	text := s.File.Text
	from, to := max(s.Start-reach, 0), min(min(s.End, s.Start+reach)+reach, len(text))
	for from < s.Start && !utf8.RuneStart(text[from]) {
		from++
	}
	for to < len(text) && to > s.Start && !utf8.RuneStart(text[to]) {
		to--
	}
	var lead, tail string
	if i := strings.LastIndexAny(text[from:s.Start], "\r\n"); i >= 0 {
		from += i + 1
	} else if from > 0 {
		lead = "…"
	}
	if i := strings.IndexAny(text[s.Start:to], "\r\n"); i >= 0 {
		to = s.Start + i
	} else if to < len(text) {
		tail = "…"
	}
	show := func(part string) string { return Printable(strings.ReplaceAll(part, "\t", "    ")) }
	before, marked := lead+show(text[from:s.Start]), show(text[s.Start:min(s.End, to)])
	line, _ := s.Position()
	number := fmt.Sprintf("%5d", line)
	return fmt.Sprintf("%s %s\n%s %s%s\n",
		palette.Paint(blue, number+" |"), before+show(text[s.Start:to])+tail,
		palette.Paint(blue, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", uniseg.StringWidth(before)),
		palette.Paint(style, strings.Repeat("^", max(uniseg.StringWidth(marked), 1))))
}

// ShowRequest returns a request for a person to read. A very long one is cut short;
// JSON output has all of it.
func ShowRequest(line []byte) string {
	const limit = 2000
	if len(line) > limit {
		return fmt.Sprintf("%s… (%d bytes; --format json has them all)", PrintableJSON(bytes.ToValidUTF8(line[:limit/10], nil)), len(line))
	}
	return string(PrintableJSON(line))
}

// IsHidden reports whether a character could move a terminal's cursor, start a
// line, or reorder or hide the text around it.
func IsHidden(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Printable escapes hidden characters and invalid bytes, so that a user's text
// stays text.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, IsHidden) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if IsHidden(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
