// Package input reads the files that commands are given, however an editor saved
// them, and tells their kinds apart.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Lines yields each line that is not blank, valid until the next. Of a
// line past the size limit it keeps only enough to have it refused.
func Lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		first, err := in.Peek(1)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(nil, err)
			}
			return
		}
		if first[0] >= utf8.RuneSelf { // looking for a byte order mark waits for three bytes, which a line may not have
			in = bufio.NewReader(decoded(in))
		}
		var line []byte
		for {
			part, err := in.ReadSlice('\n')
			if len(line) <= value.MaxSize+len("\r\n") {
				line = append(line, part...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			}
			line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
			isBlank := len(line) <= value.MaxSize && len(bytes.TrimLeft(line, " \t\r")) == 0
			if !isBlank && !yield(line, nil) || err != nil {
				return
			}
			line = line[:0]
		}
	}
}

// OneRequest reads a request that may span lines. It refuses input with no request or with several,
// and leaves other faults to the evaluator.
func OneRequest(path []string) (request []byte, err error) {
	in, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer Close(in)
	firstIsWhole := false
	for line, err := range Lines(in) {
		switch {
		case err != nil:
			return nil, err
		case firstIsWhole:
			return nil, errors.New(`explain takes one request, and there is more after the first line; pick one, as with "sed -n 2p"`)
		case request == nil:
			firstIsWhole = jsontext.Value(line).IsValid()
		default:
			request = append(request, '\n')
		}
		if request = append(request, line...); len(request) > value.MaxSize {
			break
		}
	}
	if request == nil {
		return nil, errors.New("there is no request to explain; name a file last, or pipe one in")
	}
	return request, nil
}

// All reads a document as UTF-8. It stops one byte past the size limit, so that the parser refuses it.
func All(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(decoded(r), value.MaxSize+1))
}

// decoded reads r as UTF-8, or as UTF-16 if it starts with that byte order mark.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
