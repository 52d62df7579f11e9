package script

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"modernc.org/quickjs"

	"sluice/engine/event"
)

//go:embed prelude.js
var prelude string

const (
	// maxStack is in QuickJS's frames, of which a plain call takes one.
	maxStack = 5000
	// patience is how long an engine may take to notice that it has been stopped.
	patience = 200 * time.Millisecond
)

// A machine is one script's engine. One goroutine drives it, a stretch at a time.
type machine struct {
	*host
	vm       *quickjs.VM
	settler  quickjs.Value // the prelude's function that takes a call's result
	code     string
	timeLeft time.Duration
	// idle is closed when no goroutine is using the engine.
	idle chan struct{}
}

func newMachine(specs []event.ToolSpec, within limits, cancel func()) (*machine, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	vm.SetMemoryLimit(uintptr(within.memory))
	vm.SetMaxStackSize(maxStack)
	h := &host{catalog: newCatalog(specs), limits: within, stop: func() { cancel(); vm.Interrupt() }}
	return &machine{host: h, vm: vm, settler: quickjs.UndefinedValue, timeLeft: within.computing}, nil
}

// start runs the script until it first waits.
func (m *machine) start(ctx context.Context, code string) {
	m.code = code
	m.stretch(ctx, func() error {
		// The script starts on the first line, so its lines keep their numbers.
		main, err := m.vm.EvalValue("(async () => {"+code+"\n})", quickjs.EvalGlobal)
		if err != nil {
			return err
		}
		defer main.Free()
		for name, f := range map[string]any{"print": m.print, "show": m.show, "call": m.call, "list": m.list, "describe": m.describe, "exit": m.exit, "fail": m.fail} {
			if err := m.vm.RegisterFunc("__"+name, f, false); err != nil {
				return err
			}
		}
		// Through eval, the prelude has another file name than the script.
		begin, err := m.vm.CallValue("eval", prelude)
		if err != nil {
			return err
		}
		defer begin.Free()
		settler, err := begin.CallValue(quickjs.UndefinedValue, main, m.identifiers)
		if err == nil {
			m.settler = settler
		}
		return err
	})
}

// settle gives the script a call's result, as JSON, and runs it until it waits again.
func (m *machine) settle(ctx context.Context, id int, failed bool, value string) {
	m.stretch(ctx, func() error {
		_, err := m.settler.Call(quickjs.UndefinedValue, id, failed, value)
		return err
	})
}

// fail ends the script with what it threw.
func (m *machine) fail(thrown quickjs.Value) {
	m.vm.SetMemoryLimit(uintptr(2 * m.limits.memory)) // there must be room to say that there is none
	m.end(m.explain(quickjs.ErrorFromValue(thrown)))
}

// stretch calls enter, and then runs all that this has made ready. It returns promptly when the script ends.
func (m *machine) stretch(ctx context.Context, enter func() error) {
	idle, began := make(chan struct{}), time.Now()
	m.idle = idle
	go func() {
		defer close(idle)
		if err := m.compute(ctx, enter); err != nil && ctx.Err() == nil {
			m.end(m.explain(err))
		}
	}()
	alarm := time.NewTimer(m.timeLeft)
	defer alarm.Stop()
	select {
	case <-idle:
		if m.timeLeft -= time.Since(began); m.timeLeft > 0 {
			return
		}
	case <-alarm.C:
	case <-ctx.Done():
	}
	if ctx.Err() == nil {
		m.end(fmt.Errorf("the script passed the limit of %v of computing", m.limits.computing))
	}
	halted := make(chan struct{})
	m.idle = halted
	go func() {
		defer close(halted)
		halt(m.vm, idle)
	}()
	select {
	case <-halted:
	case <-time.After(patience):
	}
}

func (m *machine) compute(ctx context.Context, enter func() error) (err error) {
	// The engine is translated C, and a fault in it must not take the process.
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the script's engine crashed: %v", cause)
		}
	}()
	if err := enter(); err != nil {
		return err
	}
	for ctx.Err() == nil {
		// The library also gives up after a million jobs, which is no failure of the script's.
		jobs, err := m.vm.ExecutePendingJobs()
		if _, thrown := errors.AsType[*quickjs.Error](err); thrown || err == nil || jobs == 0 {
			return err
		}
	}
	return nil
}

// close frees the engine. One that is deep in a built-in function, where no interrupt reaches, is freed when that returns.
func (m *machine) close() {
	free := func() {
		if !m.settler.IsUndefined() {
			m.settler.Free()
		}
		_ = m.vm.Close() // never fails
	}
	select {
	case <-m.idle:
		free()
	default:
		go func() { <-m.idle; free() }()
	}
}
