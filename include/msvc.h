/* setup.py has MSVC read this before every file. Before Visual Studio 2022 it fuses multiply and add under
 * /fp:precise, and has no flag to stop only that. */
#pragma fp_contract(off)
