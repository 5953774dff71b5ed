package geo

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"
)

// sampledNetworks is how far into a file its content is looked for before the file is refused.
const sampledNetworks = 10_000

// content is what a file must hold, and how errors word that.
type content struct {
	name, holds string
	has         func(maxminddb.Result) bool
}

var locationFile = content{
	name: "location", holds: "countries; use a country or city database",
	has: func(record maxminddb.Result) bool { return decodeCountry(record) != "" },
}

// snapshot is one version of the file. The caches belong to it because offsets do.
type snapshot struct {
	file     os.FileInfo
	modified time.Time // as its source has it
	reader   *maxminddb.Reader
	places   cache[Place]
	kinds    cache[NetworkKind]
}

func (db *DB) load() error {
	s, err := readSnapshot(db.path, db.content)
	if err != nil {
		return fmt.Errorf("%s file %s: %w", db.content.name, db.path, err)
	}
	db.current.Store(s)
	return nil
}

// readSnapshot copies the file into memory: a mapped file that is overwritten in place would
// crash the process.
func readSnapshot(path string, wanted content) (*snapshot, error) {
	before, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !before.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !unchanged(path, before) {
		return nil, errors.New("changed while it was being read")
	}
	s, err := newSnapshot(data, wanted)
	if err == nil {
		s.file, s.modified = before, before.ModTime()
	}
	return s, err
}

func newSnapshot(data []byte, wanted content) (*snapshot, error) {
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("not a complete, unpacked .mmdb database: %w", err)
	}
	if err := wanted.check(reader); err != nil {
		return nil, err
	}
	return &snapshot{reader: reader}, nil
}

func unchanged(path string, was os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime())
}

func (c content) check(reader *maxminddb.Reader) error {
	seen := 0
	for record := range reader.Networks() {
		if err := record.Err(); err != nil {
			return fmt.Errorf("damaged .mmdb database: %w", err)
		}
		if c.has(record) {
			return nil
		}
		seen++
		if seen == sampledNetworks {
			break
		}
	}
	return fmt.Errorf("this %q database holds no %s", reader.Metadata.DatabaseType, c.holds)
}

// lookup returns the zero T for an address that the file lacks.
func lookup[T any](reader *maxminddb.Reader, c *cache[T], addr netip.Addr, decode func(maxminddb.Result) T) (value T) {
	addr = addr.Unmap()
	// The reader would allocate an error for these.
	if !addr.IsValid() || addr.Is6() && reader.Metadata.IPVersion == 4 {
		return value
	}
	record := reader.Lookup(addr)
	if !record.Found() {
		return value
	}
	value, ok := c.get(record.Offset())
	if !ok {
		value = decode(record)
		c.put(record.Offset(), value)
	}
	return value
}
