package store

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
)

const markSuffix = ".seq"

// Files lists the files that make up a SQLite store, whether or not they exist now. It
// returns nil for a URL.
func Files(location string) []string {
	if IsURL(location) {
		return nil
	}
	path := realPath(location)
	return []string{path, path + "-wal", path + "-shm", path + markSuffix}
}

// realPath follows links, because SQLite puts its other files beside their target.
func realPath(location string) string {
	if path, err := filepath.Abs(location); err == nil {
		location = path
	}
	if path, err := filepath.EvalSymlinks(location); err == nil {
		return path
	}
	return location
}

// sqliteFiles notices when the files under a connection go. SQLite does not: it keeps
// writing to a deleted file, which no other process will ever read.
type sqliteFiles struct {
	path string
	// What was last seen of each. The last connection to close removes the write-ahead
	// log and the shared memory, so those two are known only during a session.
	db, wal, shm *fileState
	sessions     int
	markFile     *os.File // open from the first commit until the last session ends
	// walShrinks counts the times that the write-ahead log has shrunk. A backup tool may
	// have emptied it safely, which only a new connection can tell.
	walShrinks int
}

// attach notes the files that a new session is using.
func (f *sqliteFiles) attach() (err error) {
	if f.sessions++; f.sessions > 1 {
		return f.check()
	}
	if f.db, err = stat(f.path); err != nil {
		return err
	}
	if f.wal, err = stat(f.path + "-wal"); err != nil {
		return err
	}
	f.shm, err = stat(f.path + "-shm")
	return err
}

func (f *sqliteFiles) detach() {
	if f.sessions--; f.sessions == 0 {
		_ = f.markFile.Close() // it may be nil
		f.wal, f.shm, f.markFile = nil, nil, nil
	}
}

// check fails if a file has gone.
func (f *sqliteFiles) check() error {
	for _, file := range [...]struct {
		suffix string
		seen   **fileState
	}{{"", &f.db}, {"-shm", &f.shm}, {"-wal", &f.wal}} {
		if *file.seen == nil {
			continue
		}
		path := f.path + file.suffix
		now, err := stat(path)
		switch {
		case err != nil:
			return lost("%v", err)
		case !now.isSame(*file.seen):
			return lost("%s has been replaced", path)
		case now.size >= (*file.seen).size:
			*file.seen = now
		case file.seen == &f.wal:
			f.wal = now
			f.walShrinks++
		default:
			return lost("%s has been cut short", path)
		}
	}
	return nil
}

// mayClose reports whether a connection may be closed. Closing copies
// the write-ahead log into the database, which saves even one that has been deleted. But
// it would undo what others have written since, and crash on shared memory that is cut short.
func (f *sqliteFiles) mayClose(last *Meta) bool {
	if f.check() == nil || f.shm == nil {
		return true
	}
	if shm, err := stat(f.path + "-shm"); err == nil && shm.isSame(f.shm) && shm.size < f.shm.size {
		return false
	}
	return f.readMark().seq <= last.Seq
}

// committed notes how far the log has got.
func (f *sqliteFiles) committed(m *Meta) {
	if wal, err := stat(f.path + "-wal"); err == nil && wal.isSame(f.wal) && wal.size > f.wal.size {
		f.wal = wal
	}
	// The commit stands whether or not this works. It needs no sync, because a mark that
	// is behind the store does no harm.
	if f.markFile == nil {
		f.markFile, _ = os.OpenFile(f.path+markSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	}
	_, _ = f.markFile.WriteAt([]byte(mark{m.ID(), m.Seq}.String()), 0)
}

// A mark is a store's id and the end of its log, kept in a file of its own. A database
// without its write-ahead log is valid but older, and only the mark tells a new process so.
type mark struct {
	id  string
	seq int64
}

// String has a fixed length, so each mark overwrites the last. The checksum exposes one
// that is read while it is being written.
func (m mark) String() string {
	text := fmt.Sprintf("%s %19d", m.id, m.seq)
	return fmt.Sprintf("%s %08x\n", text, crc32.ChecksumIEEE([]byte(text)))
}

// readMark returns the zero mark if there is no whole one.
func (f *sqliteFiles) readMark() (m mark) {
	data, _ := os.ReadFile(f.path + markSuffix)
	if _, err := fmt.Sscan(string(data), &m.id, &m.seq); err != nil || m.String() != string(data) {
		return mark{}
	}
	return m
}

// checkMark takes a mark that was read before the database was, and so cannot be ahead of it.
func (f *sqliteFiles) checkMark(m mark, found *Meta) error {
	switch {
	case m.id != "" && m.id != found.ID():
		return f.lostSinceMark("has been replaced by another store")
	case m.seq > found.Seq:
		return f.lostSinceMark(fmt.Sprintf("had reached event %d, and now ends at %d", m.seq, found.Seq))
	}
	return nil
}

// checkPresent refuses to make a store where one has been.
func (f *sqliteFiles) checkPresent() error {
	if f.readMark().id != "" {
		if info, err := os.Stat(f.path); os.IsNotExist(err) || err == nil && info.Size() == 0 {
			return f.lostSinceMark("is gone or empty")
		}
	}
	return nil
}

func (f *sqliteFiles) lostSinceMark(what string) error {
	return lost("%s %s; restore it, or delete %s to accept the loss", f.path, what, f.path+markSuffix)
}
