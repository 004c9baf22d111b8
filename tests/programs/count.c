/* From `counted` on: 1,000,000 rounds of a load, a store and two other instructions, and 4 more. */
__asm__(".text\n"
        ".globl counted\n"
        ".type counted, @function\n"
        "counted:\n"
        "    mov $1000000, %ecx\n"
        "1:  mov -64(%rsp), %rax\n"
        "    mov %rcx, -64(%rsp)\n"
        "    dec %ecx\n"
        "    jnz 1b\n"
        "    mov $231, %eax\n"
        "    xor %edi, %edi\n"
        "    syscall\n"
        ".size counted, . - counted\n");

void counted(void);

int main(void)
{
    counted();
}
