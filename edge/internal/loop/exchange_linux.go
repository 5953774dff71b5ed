package loop

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/front"
	"pipit/edge/internal/redirect"
)

const (
	// inputSize holds a browser's request several times over. A larger one goes to fasthttp.
	inputSize = 4 << 10
	// maxReads keeps a client that sends without a pause from holding the loop.
	maxReads = 4
)

// exchange is the memory that a connection needs while it has an owner.
type exchange struct {
	conn    *conn
	input   []byte // read, and not answered yet
	request redirect.Incoming
	size    int  // of the request, at the start of input
	ending  bool // the last answer is written
	resume  func()

	header fasthttp.RequestHeader
	uri    fasthttp.URI
	source bytes.Reader
	parser *bufio.Reader
	buffer [inputSize]byte
	answer []byte
	date   []byte
	dated  int64
}

var exchanges sync.Pool

func newExchange(c *conn) *exchange {
	x, _ := exchanges.Get().(*exchange)
	if x == nil {
		x = &exchange{parser: bufio.NewReaderSize(nil, inputSize)}
		x.resume = x.fetched
	}
	x.conn = c
	return x
}

func (x *exchange) free() {
	x.conn, x.input, x.ending = nil, nil, false
	exchanges.Put(x)
}

// serveOrLend is for an owner that must not wait.
func (x *exchange) serveOrLend(now time.Time) {
	if !x.serve(now) {
		x.conn.loop.lend(x)
	}
}

// answerInput writes the answers to what was read. After NeedsLink the look-up owns the connection.
func (x *exchange) answerInput(now time.Time) redirect.Outcome {
	l := x.conn.loop
	for len(x.input) > 0 && !x.ending {
		if !x.parse(now) {
			return redirect.NeedsServe
		}
		switch l.handler.Try(&x.request) {
		case redirect.Answered:
			x.reply()
		case redirect.NeedsLink:
			x.conn.allow(l.requestTicks)
			l.handler.Fetch(&x.request, x.resume)
			return redirect.NeedsLink
		default:
			return redirect.NeedsServe
		}
	}
	return redirect.Answered
}

// serve answers all that it can without waiting. Unless it reports false, the caller no longer owns the connection.
func (x *exchange) serve(now time.Time) bool {
	c := x.conn
	for range maxReads {
		if outcome := x.answerInput(now); outcome != redirect.Answered {
			return outcome == redirect.NeedsLink
		}
		var err error
		if x.ending {
			err = c.finish()
		} else {
			err = c.send(0)
		}
		if errors.Is(err, errWouldBlock) {
			return false
		}
		if err != nil || x.ending {
			x.close()
			return true
		}
		n, err := c.read(x.buffer[:])
		x.input = x.buffer[:n]
		if n == 0 && x.rest(!errors.Is(err, errWouldBlock)) {
			return true
		}
	}
	return false
}

// rest makes the connection idle, or closes one that is over. It reports false if more has arrived.
func (x *exchange) rest(left bool) bool {
	err := net.ErrClosed
	if !left && !x.conn.expired.Load() {
		err = x.conn.release()
	}
	switch {
	case err == nil:
		x.free()
	case errors.Is(err, errSignalled):
		return false
	default:
		x.close()
	}
	return true
}

func (x *exchange) close() {
	x.conn.close()
	x.free()
}

// fetched goes on once the link is known, on the goroutine that looked it up.
func (x *exchange) fetched() {
	x.request.Now = time.Now()
	if l := x.conn.loop; l.handler.Try(&x.request) != redirect.Answered {
		l.lend(x)
		return
	}
	x.reply()
	x.serveOrLend(x.request.Now)
}

// parse reads the next request, and reports whether it is whole and ordinary. Input stays as it is.
func (x *exchange) parse(now time.Time) bool {
	x.source.Reset(x.input)
	x.parser.Reset(&x.source)
	header := &x.header
	if header.Read(x.parser) != nil {
		return false
	}
	x.size = len(x.input) - x.source.Len() - x.parser.Buffered()
	if !isOrdinary(header) || x.uri.Parse(header.Host(), header.RequestURI()) != nil {
		return false
	}
	x.request.Reset(header, &x.uri, x.conn.peer, now)
	return true
}

var expectHeader = []byte(fasthttp.HeaderExpect)

// isOrdinary reports a request about which fasthttp's server would have nothing to check, read or add.
func isOrdinary(header *fasthttp.RequestHeader) bool {
	const noBody = -2
	host := header.Host()
	return (header.IsGet() || header.IsHead()) && header.RequestURI()[0] == '/' &&
		len(host) > 0 && bytes.IndexByte(host, '@') < 0 &&
		header.ContentLength() == noBody && header.PeekCanonical(expectHeader) == nil &&
		(header.IsHTTP11() || header.ConnectionClose())
}

// heads has the start of each redirect, up to its date.
var heads = func() (all [9]string) {
	for i := range all {
		all[i] = "HTTP/1.1 " + strconv.Itoa(300+i) + " " + fasthttp.StatusMessage(300+i) + "\r\nDate: "
	}
	return all
}()

// reply writes the redirect that fasthttp would have.
func (x *exchange) reply() {
	c, r := x.conn, &x.request
	if second := r.Now.Unix(); second != x.dated {
		x.date, x.dated = r.Now.UTC().AppendFormat(x.date[:0], http.TimeFormat), second
	}
	x.input = x.input[x.size:]
	x.ending = x.header.ConnectionClose() || c.loop.stopping.Load()

	b := x.answer[:0]
	b = append(b, heads[r.Status-300]...)
	b = append(b, x.date...)
	if !x.header.IsHead() {
		b = append(b, "\r\nContent-Length: 0"...)
	}
	b = append(append(b, "\r\nLocation: "...), r.Location...)
	b = append(append(b, "\r\nCache-Control: "...), redirect.CacheControl(r.Status)...)
	if c.peer.Secure && c.loop.OffersHTTP3 {
		b = front.AppendAltSvc(append(b, "\r\nAlt-Svc: "...), x.uri.Host())
	}
	if x.ending {
		b = append(b, "\r\nConnection: close"...)
	}
	b = append(b, "\r\n\r\n"...)
	x.answer = b
	if _, err := c.write(x.answer); err != nil {
		x.ending = true
	}
	c.answered = true
	c.allow(c.loop.idleTicks)
}
