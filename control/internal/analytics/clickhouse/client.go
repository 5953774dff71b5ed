package clickhouse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Client is safe for concurrent use.
type Client struct {
	address  string
	user     *url.Userinfo
	database string
	http     *http.Client
}

// Settings are ClickHouse's settings for one statement.
type Settings map[string]string

var databaseName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// New checks a URL, and connects to nothing. No error shows the password.
func New(rawURL string) (*Client, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("is not a URL of ClickHouse's HTTP interface, " +
			"such as http://user:password@host:8123/pipit")
	}
	if u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("takes nothing after the database's name; in a password, write ? as %3F and # as %23")
	}
	database := cmp.Or(strings.Trim(u.Path, "/"), "pipit")
	if !databaseName.MatchString(database) {
		return nil, errors.New("its path must be a database's name, of letters, digits and underscores")
	}
	return &Client{address: u.Scheme + "://" + u.Host + "/", user: u.User, database: database, http: &http.Client{
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
			TLSHandshakeTimeout: 5 * time.Second,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     2 * time.Second, // a server may hang up after 3
		},
		// A redirect would turn an insert into a GET, whose success means nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Database returns the name of the database that statements run in.
func (c *Client) Database() string { return c.database }

// Server returns a client for statements that do not need the database to exist.
func (c *Client) Server() *Client {
	server := *c
	server.database = "system"
	return &server
}

// Exec runs a statement that has no result.
func (c *Client) Exec(ctx context.Context, sql string) error {
	return c.Query(ctx, sql, nil, func(*Row) {})
}

// Query calls scan for each row of the result. scan must read every column, by its exact type.
func (c *Client) Query(ctx context.Context, sql string, settings Settings, scan func(*Row)) error {
	data, err := c.post(ctx, url.Values{"default_format": {"RowBinary"}}, settings, http.Header{}, []byte(sql))
	if err != nil {
		return err
	}
	for row := (Row{data: data}); len(row.data) > 0; {
		left := len(row.data)
		scan(&row)
		if row.short || len(row.data) == left {
			return errors.New("the answer does not have the columns that were asked for")
		}
	}
	return nil
}

// Insert adds what Rows.Seal returned to a table, which may be followed by a list
// of columns. After an error the rows may be there all the same.
func (c *Client) Insert(ctx context.Context, table string, sealed []byte, settings Settings) error {
	params := url.Values{"query": {"INSERT INTO " + table + " FORMAT RowBinary"}}
	_, err := c.post(ctx, params, settings, http.Header{"Content-Encoding": {"gzip"}}, sealed)
	return err
}

func (c *Client) post(
	ctx context.Context, params url.Values, more Settings, header http.Header, body []byte,
) ([]byte, error) {
	for name, value := range more {
		params.Set(name, value)
	}
	params.Set("database", c.database)
	params.Set("wait_end_of_query", "1") // or a late error would follow a 200 and pass for rows
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address+"?"+params.Encode(),
		bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if c.user != nil {
		password, _ := c.user.Password()
		request.SetBasicAuth(c.user.Username(), password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the URL, which is mostly SQL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return nil, fmt.Errorf("%s: %s", response.Status, strings.Join(strings.Fields(string(text)), " "))
	}
	return io.ReadAll(response.Body)
}

// Quote writes any bytes as a string literal. Only letters and digits stand for
// themselves, so no text can end the literal.
func Quote(text string) string {
	const hex = "0123456789abcdef"
	quoted := append(make([]byte, 0, len(text)+16), '\'')
	for _, b := range []byte(text) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' {
			quoted = append(quoted, b)
		} else {
			quoted = append(quoted, '\\', 'x', hex[b>>4], hex[b&15])
		}
	}
	return string(append(quoted, '\''))
}
