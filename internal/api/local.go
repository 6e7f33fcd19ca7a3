package api

import (
	"context"
	"errors"
	"net"
	"sync"

	"limbus/internal/people"
	"limbus/store"
)

// openLocal opens the store and serves it to one client in this process.
func openLocal(dir string) (*Client, error) {
	s, err := store.Open(dir, store.Options{})
	if err != nil {
		return nil, err
	}
	registry, err := people.Recall(s)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- serve(ctx, listener, New(registry)) }()
	client := newClient(listener.dial)
	client.release = func() error {
		stop()
		return errors.Join(<-served, registry.Recognizer().Close(), s.Close())
	}
	return client, nil
}

// A pipeListener accepts connections made in memory.
type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
