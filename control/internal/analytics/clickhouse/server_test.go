package clickhouse

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pipit/shared/localserver"
)

const password = "p@ss:/?# word"

const serverConfig = `<yandex>
	<logger><level>warning</level><console>1</console></logger>
	<listen_host>127.0.0.1</listen_host><http_port>%s</http_port>
	<path>%s/</path><mark_cache_size>10000000</mark_cache_size>
	<users_config>config.xml</users_config>
	<profiles><default/></profiles><quotas><default/></quotas>
	<users><pipit>
		<password>%s</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
	</pipit></users>
</yandex>`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startServer runs a private clickhouse-server, and returns its address.
func startServer(t *testing.T) string {
	program, err := exec.LookPath("clickhouse-server")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/clickhouse-server"); err != nil {
			t.Skip("clickhouse-server is not installed; `make test` installs it where apt-get has it")
		}
	}
	address, err := localserver.FreeAddress()
	must(t, err)
	_, port, _ := net.SplitHostPort(address)
	dir := t.TempDir()
	config := filepath.Join(dir, "config.xml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, serverConfig, port, dir, password), 0o600))
	cmd := exec.Command(program, "--config-file="+config)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CLICKHOUSE_WATCHDOG_ENABLE=0")
	process, err := localserver.Start(cmd, filepath.Join(dir, "log"), syscall.SIGKILL)
	must(t, err)
	t.Cleanup(process.Stop)
	must(t, process.Await(t.Context(), func() bool { return localserver.Accepts(address) }))
	return address
}

func TestTheTransportOnARealServer(t *testing.T) {
	address, ctx := startServer(t), t.Context()
	connect := func(password string) *Client {
		client, err := New((&url.URL{Scheme: "http", User: url.UserPassword("pipit", password), Host: address, Path: "/ours"}).String())
		must(t, err)
		return client
	}
	client := connect(password)
	must(t, client.Server().Exec(ctx, `CREATE DATABASE ours`))
	must(t, client.Exec(ctx, `CREATE TABLE t (n Int64, m Int32, s UInt16, b UInt8, text String, texts Array(String)) ENGINE = MergeTree ORDER BY n`))
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	texts := []string{"", `'`, `\`, `' OR ''='`, "語\n\t", string(everyByte)}

	t.Run("rows come back as they went in", func(t *testing.T) {
		const count = 50_000 // enough to be compressed in pieces, and answered in chunks
		var rows Rows
		for i := range count {
			rows.Int64(int64(i) << 33).Int32(int32(-i)).Uint16(uint16(i)).Bool(i%2 == 0).Text(texts[i%len(texts)]).Texts(texts[:i%3])
		}
		must(t, client.Insert(ctx, `t (n, m, s, b, text, texts)`, rows.Seal(), Settings{"max_insert_block_size": "1000000000"}))
		i := 0
		must(t, client.Query(ctx, `SELECT n, m, toInt32(s), b, text, arrayStringConcat(texts, '+') FROM t ORDER BY n`, nil, func(row *Row) {
			if row.Int64() != int64(i)<<33 || row.Int32() != int32(-i) || row.Int32() != int32(i) || row.Bool() != (i%2 == 0) ||
				row.Text() != texts[i%len(texts)] || row.Text() != strings.Join(texts[:i%3], "+") {
				t.Fatalf("row %d differs", i)
			}
			i++
		}))
		if i != count {
			t.Errorf("got %d rows", i)
		}
	})

	t.Run("quoted text stays text", func(t *testing.T) {
		var got []string
		sent := append(slices.Clone(texts), strings.Repeat("語", 100_000))
		for _, text := range sent {
			must(t, client.Query(ctx, `SELECT `+Quote(text), Settings{"max_query_size": "2000000"}, func(row *Row) { got = append(got, row.Text()) }))
		}
		if !slices.Equal(got, sent) {
			t.Errorf("got %.40q", got)
		}
	})

	t.Run("failures say why", func(t *testing.T) {
		readInt64 := func(row *Row) { row.Int64() }
		for want, err := range map[string]error{
			"password": connect("not the secret").Exec(ctx, `SELECT 1`),
			"absent":   client.Insert(ctx, `absent`, new(Rows).Uint8(1).Seal(), nil),
			"no_such":  client.Query(ctx, `SELECT 1`, Settings{"no_such": "1"}, readInt64),
			"columns":  client.Query(ctx, `SELECT toInt32(1)`, nil, readInt64),
			// After megabytes of good rows.
			"throwIf": client.Query(ctx, `SELECT number + throwIf(number = 900000) FROM system.numbers LIMIT 1000000`, nil, readInt64),
		} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v, want %q in it", err, want)
			}
		}
	})
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, bad := range []string{
		"", "127.0.0.1:8123", "tcp://u:secret@127.0.0.1:9000", "http://u:secret@", "http://u:secret%@127.0.0.1",
		"http://127.0.0.1/?password=secret", "http://u:secret@127.0.0.1/a/b", "http://u:secret@127.0.0.1/a`b",
	} {
		if _, err := New(bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
	client, err := New("https://127.0.0.1:8443")
	if err != nil || client.Database() != "pipit" {
		t.Errorf("got %v, %v", client, err)
	}
}
