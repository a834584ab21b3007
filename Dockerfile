FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/tiecast \
    && /opt/tiecast/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim
COPY --from=build /opt/tiecast /opt/tiecast
RUN useradd --create-home tiecast && install -d -o tiecast /var/cache/tiecast /var/lib/tiecast
USER tiecast
WORKDIR /home/tiecast
# The installation is read-only to this user, so compiled kernels and tokens are kept elsewhere.
ENV PATH=/opt/tiecast/bin:$PATH NUMBA_CACHE_DIR=/var/cache/tiecast XDG_STATE_HOME=/var/lib/tiecast
ENTRYPOINT ["tiecast"]
CMD ["worker"]
