/** Distributions that are imported by another name. Any other is taken to have the name of its top-level module. */
const DISTRIBUTIONS = new Map(
  Object.entries({
    Crypto: 'pycryptodome',
    Cryptodome: 'pycryptodomex',
    MySQLdb: 'mysqlclient',
    OpenSSL: 'pyopenssl',
    PIL: 'pillow',
    attr: 'attrs',
    bs4: 'beautifulsoup4',
    bson: 'pymongo',
    cv2: 'opencv-python-headless',
    dateutil: 'python-dateutil',
    discord: 'discord-py',
    dns: 'dnspython',
    docx: 'python-docx',
    dotenv: 'python-dotenv',
    fitz: 'pymupdf',
    git: 'gitpython',
    github: 'pygithub',
    gitlab: 'python-gitlab',
    'google.api_core': 'google-api-core',
    'google.auth': 'google-auth',
    'google.genai': 'google-genai',
    'google.generativeai': 'google-generativeai',
    'google.oauth2': 'google-auth',
    'google.protobuf': 'protobuf',
    googleapiclient: 'google-api-python-client',
    grpc: 'grpcio',
    jose: 'python-jose',
    jwt: 'pyjwt',
    kafka: 'kafka-python',
    magic: 'python-magic',
    multipart: 'python-multipart',
    'mysql.connector': 'mysql-connector-python',
    nacl: 'pynacl',
    pkg_resources: 'setuptools',
    pptx: 'python-pptx',
    psycopg2: 'psycopg2-binary',
    rest_framework: 'djangorestframework',
    'ruamel.yaml': 'ruamel-yaml',
    serial: 'pyserial',
    sklearn: 'scikit-learn',
    slugify: 'python-slugify',
    'snowflake.connector': 'snowflake-connector-python',
    socketio: 'python-socketio',
    socks: 'pysocks',
    telegram: 'python-telegram-bot',
    websocket: 'websocket-client',
    yaml: 'pyyaml',
    zmq: 'pyzmq',
  }),
);
/** Namespaces that many distributions share, each named for the first parts of its modules. */
const NAMESPACED =
  /^(google\.cloud\.[a-z_]+?(?=_v\d|\.|$)|azure\.(storage|keyvault|mgmt|ai|data)\.\w+|(azure|google|zope)\.\w+)/;

/** A distribution's name as an index compares it (PEP 503). */
export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '-');
}

/** The distribution that provides a dotted module name. */
export function distributionOf(module: string): string {
  const [top = '', second] = module.split('.');
  const known = DISTRIBUTIONS.get(`${top}.${second}`) ?? DISTRIBUTIONS.get(top);
  return known ?? canonicalName(NAMESPACED.exec(module)?.[0] ?? top);
}

/** The name under which a customer may have the same code, built from source or with a user interface. */
export function withoutBuildSuffix(name: string): string {
  return name.replace(/(?<=^psycopg2)-binary$|(?<=^opencv-python)-headless$/, '');
}
