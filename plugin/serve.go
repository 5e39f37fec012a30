//go:build wasip1

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unsafe"

	"odw-wasm/core/abi"
)

// serve runs one function of core on the call's input. A failure is output
// like any other, so the status that the host sees is always zero.
func serve[In, Out any](function func(In) (Out, error)) int32 {
	defer func() {
		if cause := recover(); cause != nil {
			fail(fmt.Errorf("%v", cause))
		}
	}()
	var in In
	if err := read(readInput(), &in); err != nil {
		fail(&abi.Error{Code: abi.CodeBadRequest, Message: "the request is not the JSON that this function takes: " + err.Error()})
	} else if out, err := function(in); err != nil {
		fail(err)
	} else {
		reply(out)
	}
	return 0
}

// read fills in a request. Its strings may be parts of data, which must not change afterwards.
func read(data []byte, in any) error {
	if readDirectly(unsafe.String(unsafe.SliceData(data), len(data)), in) {
		return nil
	}
	return json.Unmarshal(data, in)
}

func fail(err error) {
	failure, ok := errors.AsType[*abi.Error](err)
	if !ok {
		failure = &abi.Error{Code: abi.CodeInternal, Message: err.Error()}
	}
	reply(abi.Failure{Error: failure})
}

func reply(out any) {
	if data := writeDirectly(out); data != nil {
		writeOutput(data)
		return
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(out); err != nil {
		panic(err)
	}
	writeOutput(bytes.TrimSpace(buffer.Bytes()))
}
