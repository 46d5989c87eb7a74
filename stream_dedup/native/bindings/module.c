#include "arguments.h"
#include "../judge/judge.h"
#include "../judge/story.h"
#include "../vector.h"

static PyObject *call_allow_avx2(PyObject *Py_UNUSED(module), PyObject *allowed) {
    use_avx2 = allowed == Py_True && HAS_AVX2();
    return PyBool_FromLong(use_avx2);
}

static PyObject *call_instruction_set(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    return PyUnicode_FromString(use_avx2 ? "avx2" : "portable");
}

static PyMethodDef functions[] = {
    {"allow_avx2", call_allow_avx2, METH_O, NULL},
    {"instruction_set", call_instruction_set, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "stream_dedup._native",
                                 .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) {
    use_avx2 = HAS_AVX2();
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, column_functions) < 0 ||
                   PyModule_AddFunctions(module, json_functions) < 0 ||
                   PyModule_AddFunctions(module, kafka_functions) < 0 ||
                   PyModule_AddFunctions(module, sketch_functions) < 0 ||
                   PyModule_AddFunctions(module, index_functions) < 0 ||
                   PyModule_AddFunctions(module, judge_functions) < 0 ||
                   PyModule_AddIntMacro(module, POSTING_BYTES) < 0 ||
                   PyModule_AddIntMacro(module, LARGEST_STORY) < 0 ||
                   PyModule_AddIntMacro(module, SHORTEST_APART) < 0))
        Py_CLEAR(module);
    return module;
}
