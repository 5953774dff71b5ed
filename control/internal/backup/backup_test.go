package backup

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/control/internal/feed"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnyDamageIsRefused(t *testing.T) {
	var whole bytes.Buffer
	must(t, encode(&whole, Manifest{Postgres: 15}, func(w io.Writer) error {
		_, err := io.WriteString(w, "PGDMP\nrows")
		return err
	}))
	opens := func(content []byte) bool {
		path := filepath.Join(t.TempDir(), "backup")
		must(t, os.WriteFile(path, content, 0o600))
		file, err := Open(path)
		if err == nil {
			file.Close()
		}
		return err == nil
	}
	if !opens(whole.Bytes()) || opens(append(whole.Bytes(), '\n')) {
		t.Error("the whole file is refused, or a longer one is not")
	}
	for at := range whole.Len() {
		changed := bytes.Clone(whole.Bytes())
		changed[at] ^= 1
		if opens(changed) || opens(whole.Bytes()[:at]) {
			t.Errorf("a file that is changed or cut at byte %d opens", at)
		}
	}
}

func TestATableThatPipitDoesNotKnowComesBack(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "backup")
	source := pgtest.Open(t, pgtest.NewURL(t, "template1")+"&pool_max_conns=3&options=-c%20work_mem%3D8MB")
	_, err := source.Exec(ctx, `CREATE TABLE later (id integer GENERATED ALWAYS AS IDENTITY); INSERT INTO later DEFAULT VALUES`)
	must(t, err)
	before, err := feed.Head(ctx, source)
	must(t, err)
	must(t, Save(ctx, source, nil, path))

	var issued []int64
	for range 2 {
		file, err := Open(path)
		must(t, err)
		defer file.Close()
		if err := file.Restore(ctx, source); err == nil || !strings.Contains(err.Error(), "not empty") {
			t.Fatalf("a used database: %v", err)
		}
		target := pgtest.Open(t, pgtest.NewURL(t, "template0"))
		must(t, file.Restore(ctx, target))
		var id, rows int
		must(t, target.QueryRow(ctx, `INSERT INTO later DEFAULT VALUES RETURNING id, (SELECT count(*) FROM later)`).Scan(&id, &rows))
		after, err := feed.Head(ctx, target)
		must(t, err)
		if id != 2 || rows != 1 || after.Epoch == before.Epoch || after.Issued < before.Issued+100_000_000 {
			t.Errorf("the next ID is %d after %d rows, and the feed went from %+v to %+v", id, rows, before, after)
		}
		issued = append(issued, after.Issued)
	}
	if issued[0] == issued[1] {
		t.Error("a second restore of one backup would issue the codes of the first again")
	}
}

func TestOnlyABackupIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	empty := pgtest.Open(t, pgtest.NewURL(t, "template0"))
	for content, want := range map[string]string{"my notes": "is no backup", firstLine: "holds no installation"} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		err := Save(t.Context(), empty, nil, path)
		if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(left) != content {
			t.Errorf("over %q: got %v and %q", content, err, left)
		}
	}
}

func TestDailyKeepsTheLastFewOfItsOwn(t *testing.T) {
	daily := Daily{Schedule: Schedule{Dir: t.TempDir(), Keep: 2}, Installation: 1,
		DB: pgtest.Open(t, pgtest.NewURL(t, "template1"))}
	const foreign, future = "pipit-00000002-20200101T000000Z.backup", "pipit-00000001-20990101T000000Z.backup"
	for _, name := range []string{foreign, future, ".pipit-00000001-20200101T000000Z.backup1234567890"} {
		must(t, os.WriteFile(filepath.Join(daily.Dir, name), nil, 0o600))
	}
	for _, hours := range []int{0, 23, 24, 25, 72} {
		must(t, daily.take(t.Context(), time.Date(2026, 1, 1, hours, 0, 0, 0, time.UTC)))
	}
	entries, err := os.ReadDir(daily.Dir)
	must(t, err)
	want := []string{"pipit-00000001-20260102T000000Z.backup", "pipit-00000001-20260104T000000Z.backup", future, foreign}
	if !slices.EqualFunc(entries, want, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the folder has %v, want %v", entries, want)
	}
}

func TestDailyLeavesTheBackupToAnInstanceThatIsWritingOne(t *testing.T) {
	daily := Daily{Schedule: Schedule{Dir: t.TempDir(), Keep: 2}, Installation: 1,
		DB: pgtest.Open(t, pgtest.NewURL(t, "template1"))}
	const growing = ".pipit-00000001-20200101T000000Z.backup1234567890"
	must(t, os.WriteFile(filepath.Join(daily.Dir, growing), nil, 0o600))
	must(t, daily.take(t.Context(), time.Now()))
	if entries, err := os.ReadDir(daily.Dir); err != nil || len(entries) != 1 || entries[0].Name() != growing {
		t.Errorf("the folder has %v (%v)", entries, err)
	}
}
