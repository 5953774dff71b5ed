// Package socket serves TCP with fewer system calls than package net, on Linux.
//
//	                    net                                   socket
//	each request        read, write, a read that fails        read, write
//	each connection     accept, getsockname, setsockopt,      accept, close, and epoll_ctl
//	                    epoll_ctl twice, close                only if it has to wait
//
// A read that returns less than it asked for has emptied the socket, so the next one can
// wait for a sign of more before it tries. Go's own poller forgets such a sign at the start
// of each read, so this package has an epoll instance of its own, which Go's poller watches.
//
// A last answer can travel with the FIN, for one more call and one packet less.
//
// One goroutine at a time may read or write a connection, and any may close it. There are no deadlines.
package socket
