export function Logo({ size = 20 }: { size?: number }) {
  return (
    <svg viewBox="4 7 24 18" width={(size * 24) / 18} height={size} fill="var(--accent)" aria-hidden>
      <path d="M5 24 10 8h4L9 24z" opacity="0.4" />
      <path d="m11.5 24 5-16h4l-5 16z" opacity="0.7" />
      <path d="m18 24 5-16h4l-5 16z" />
    </svg>
  );
}
