void main() {
    pixel = vec4(1.0);
}
