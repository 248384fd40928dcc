package input

import (
	"bufio"
	"io"
	"iter"
	"os"
)

// Open opens the one optional path, or standard input for none or "-".
func Open(path []string) (*os.File, error) {
	if len(path) == 0 || path[0] == "-" {
		return os.Stdin, nil
	}
	return os.Open(path[0])
}

// Close leaves standard input open, or the next file to be opened would take its place.
func Close(in *os.File) {
	if in != os.Stdin {
		_ = in.Close() // it was only read
	}
}

// LinesOfFiles is [Lines] for several files, read as one. Each passes through wrap.
func LinesOfFiles(paths []string, wrap func(io.Reader) io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for i := range paths {
			in, err := Open(paths[i:])
			if err != nil {
				yield(nil, err)
				return
			}
			defer Close(in)
			for text, err := range Lines(wrap(in)) {
				if !yield(text, err) {
					return
				}
			}
		}
	}
}

// Flushing sends the answers so far whenever reading might wait, which batches a file's
// answers and holds back none on a pipe.
type Flushing struct {
	In  io.Reader
	Out *bufio.Writer
}

func (f Flushing) Read(p []byte) (int, error) {
	if err := f.Out.Flush(); err != nil {
		return 0, err
	}
	return f.In.Read(p)
}
