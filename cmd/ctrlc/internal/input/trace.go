package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

// Trace gives read the lines of a file, or of standard input for "-", and the name to show for it.
// The bytes first pass through wrap. An error in a line gains its likely cause, if the line shows one.
func Trace(path string, wrap func(io.Reader) io.Reader, warning func(string), read func(path string, lines *trace.Reader) error) error {
	file, err := Open([]string{path})
	if err != nil {
		return err
	}
	defer Close(file)
	if file == os.Stdin {
		path = "<stdin>"
	}
	lines := trace.NewReader(decoded(wrap(file)), path)
	err = read(path, lines)
	if _, isBadLine := errors.AsType[*trace.Error](err); isBadLine && lines.Text() != nil {
		if advice := LineAdvice(lines.Text()); advice != "" {
			return fmt.Errorf("%w; %s", err, advice)
		}
	}
	if err == nil && lines.IsCutShort() {
		warning(path + " ends in half a line, which is left out")
	} else if err == nil && lines.Number() == 0 {
		warning(path + " is empty")
	}
	return err
}

// SizeOfTraces finds a wrong path before any work is done. The size is 0 if it cannot be known.
func SizeOfTraces(paths []string) (size int64, err error) {
	isKnown, hasStdin := true, false
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" {
			if hasStdin {
				return 0, errors.New(`standard input can be read only once; give "-" once`)
			}
			hasStdin = true
			info, err = os.Stdin.Stat()
		}
		if err != nil {
			return 0, err
		}
		if info.IsDir() {
			return 0, fmt.Errorf("%s is a directory; name the policy first, and then the files of the traces", path)
		}
		size, isKnown = size+info.Size(), isKnown && info.Mode().IsRegular()
	}
	if !isKnown {
		return 0, nil
	}
	return size, nil
}
