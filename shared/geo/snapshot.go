package geo

import (
	"errors"
	"fmt"
	"net/netip"
	"os"

	"github.com/oschwald/maxminddb-golang/v2"
)

// sampledNetworks is how far into a file a country is looked for before the file is refused.
const sampledNetworks = 10_000

// snapshot is one version of the file. The cache belongs to it because offsets do.
type snapshot struct {
	file   os.FileInfo
	reader *maxminddb.Reader
	cache  *cache
}

func (db *DB) load() error {
	s, err := readSnapshot(db.path)
	if err != nil {
		return fmt.Errorf("location file %s: %w", db.path, err)
	}
	db.current.Store(s)
	return nil
}

// readSnapshot copies the file into memory: a mapped file that is overwritten in place would
// crash the process.
func readSnapshot(path string) (*snapshot, error) {
	before, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !before.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !unchanged(path, before) {
		return nil, errors.New("changed while it was being read")
	}
	reader, err := maxminddb.OpenBytes(content)
	if err != nil {
		return nil, fmt.Errorf("not a complete, unpacked .mmdb database: %w", err)
	}
	if err := checkHasCountries(reader); err != nil {
		return nil, err
	}
	return &snapshot{file: before, reader: reader, cache: new(cache)}, nil
}

func unchanged(path string, was os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime())
}

func checkHasCountries(reader *maxminddb.Reader) error {
	seen := 0
	for record := range reader.Networks() {
		if err := record.Err(); err != nil {
			return fmt.Errorf("damaged .mmdb database: %w", err)
		}
		if decodeCountry(record) != "" {
			return nil
		}
		if seen++; seen == sampledNetworks {
			break
		}
	}
	return fmt.Errorf("this %q database holds no countries; use a country or city database", reader.Metadata.DatabaseType)
}

func (s *snapshot) lookup(addr netip.Addr) Place {
	addr = addr.Unmap()
	// The reader would allocate an error for these.
	if !addr.IsValid() || addr.Is6() && s.reader.Metadata.IPVersion == 4 {
		return Place{}
	}
	record := s.reader.Lookup(addr)
	if !record.Found() {
		return Place{}
	}
	place, ok := s.cache.get(record.Offset())
	if !ok {
		place = decodePlace(record)
		s.cache.put(record.Offset(), place)
	}
	return place
}
