package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/pipe"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	maxAnswer   = 64 << 20
	stopTimeout = time.Second // for a child to exit, before each harsher signal
)

var errTooLarge = fmt.Errorf("the server sent a message larger than %d MiB", maxAnswer>>20)

// Child is a server that is started for the link. Unlike the SDK's transport, this
// survives one that prints a banner among its messages, as many do.
type Child struct {
	// Env is the server's whole environment.
	Argv, Env []string
	// Stderr also gets the lines of standard output that are not messages.
	Stderr io.Writer
}

func (c *Child) connect(*Link) (connection, error) {
	running, terminate := context.WithCancel(context.Background())
	cmd := exec.CommandContext(running, c.Argv[0], c.Argv[1:]...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append([]string{}, c.Env...), c.Stderr, stopTimeout
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	err := errors.Join(errIn, errOut)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		terminate()
		return nil, err
	}
	pipe.Widen(stdout)
	conn := &childConn{stdin: stdin, lines: bufio.NewScanner(stdout), stray: c.Stderr}
	conn.lines.Buffer(make([]byte, 64<<10), maxAnswer)
	conn.stop = sync.OnceValue(func() error {
		defer terminate()
		defer time.AfterFunc(stopTimeout, terminate).Stop()
		_ = stdin.Close() // which is how a server is asked to exit
		return cmd.Wait()
	})
	return conn, nil
}

type childConn struct {
	lines *bufio.Scanner
	stray io.Writer
	stop  func() error

	writing sync.Mutex
	stdin   io.Writer
}

func (c *childConn) Close() error { return c.stop() }

// read ends with the server, and says why.
func (c *childConn) read(route func(jsonrpc.Message)) error {
	for c.lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(c.lines.Bytes()))
		if message, err := wire.ParseAnswer(line); err == nil {
			route(message)
		} else if answer := salvage(line); answer != nil {
			route(answer)
		} else if len(line) > 0 {
			fmt.Fprintf(c.stray, "%s\n", line)
		}
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	return cmp.Or(c.lines.Err(), errors.New("the server closed the connection"))
}

// salvage finds the answer in a line that is not a message, or its call would wait
// until its lease ends. An answer that cannot be read becomes an error.
func salvage(line []byte) *jsonrpc.Response {
	line = line[max(0, bytes.IndexByte(line, '{')):] // after something printed with no line break
	if message, err := wire.ParseAnswer(line); err == nil {
		answer, _ := message.(*jsonrpc.Response) // anything else may be an echo of ours
		return answer
	}
	envelope, _ := wire.ParseObject(line) // as far as it goes
	if envelope.Get("jsonrpc") == nil || envelope.Get("id") == nil || envelope.Get("method") != nil {
		return nil
	}
	id, _ := wire.ParseID(envelope.Get("id"))
	return &jsonrpc.Response{ID: id, Error: errMalformed}
}

func (c *childConn) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := wire.Encode(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := ctx.Err(); err != nil { // it was given up while it waited its turn
		return err
	}
	_, err = c.stdin.Write(append(line, '\n'))
	return err
}
